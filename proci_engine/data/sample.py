"""A study applied to a table: the rows in use, as tensors."""

import difflib
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from proci_engine.data.coding import Coded, code_dose, code_outcome, code_treatment
from proci_engine.data.columns import as_declared, as_levels, listing
from proci_engine.data.covariates import MAX_FEATURES, Feature, encode_covariate
from proci_engine.data.filters import describe_filter, passing_rows
from proci_engine.data.limits import MAX_CELLS
from proci_engine.data.outcome_warnings import rare_events, uneven_losses
from proci_engine.data.screening import is_identifier, refuse_copies, refuse_giveaway, seems_later
from proci_engine.data.study import Study
from proci_engine.data.table import Table
from proci_engine.runtime.device import to_numpy, to_tensor
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.seeds import Random

MIN_ARM_ROWS = 20
MIN_DOSE_ROWS = 100
MIN_EVENTS = 5
MIN_CLUSTERS = 10


@dataclass(frozen=True)
class Sample:
    table: Table = field(repr=False)
    study: Study
    row_ids: NDArray[np.int64]  # each row's number in the file
    frame: pd.DataFrame = field(repr=False)  # the columns in use, as they were read
    x: torch.Tensor  # rows by features, standardised
    features: tuple[Feature, ...]
    t: torch.Tensor
    y: torch.Tensor
    binary: bool
    clusters: torch.Tensor | None
    arms: tuple[str, str] | None  # the control and treated values, unless they are plainly no and yes
    event: str | None
    warnings: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.t)

    def __getstate__(self) -> dict[str, object]:
        """Only the encoded numbers go to a cluster: not the table, with its names, texts and unused columns."""
        return vars(self) | {"table": Table(pd.DataFrame()), "frame": pd.DataFrame()}

    @property
    def everyone(self) -> torch.Tensor:
        return torch.arange(len(self), device=self.t.device)

    @property
    def covariates(self) -> list[str]:
        """Those that vary, and so have features."""
        return list(dict.fromkeys(feature.column for feature in self.features))

    def from_each_arm(self, at_most: int, random: Random) -> torch.Tensor:
        """The positions of up to `at_most` comparison rows, then of up to as many treated ones."""
        arms = [(self.t == arm).nonzero()[:, 0] for arm in (0, 1)]
        return torch.cat([members[random.subset(len(members), at_most)] for members in arms])

    def without(self, column: str) -> "Sample":
        """The same rows, as if this covariate had never been measured."""
        kept = [position for position, feature in enumerate(self.features) if feature.column != column]
        covariates = tuple(name for name in self.study.covariates if name != column)
        study = self.study.model_copy(update={"covariates": covariates})
        return replace(self, study=study, x=self.x[:, kept], features=tuple(self.features[i] for i in kept))

    def can_compare(self, among: torch.Tensor, fewest: int = MIN_ARM_ROWS) -> bool:
        """Whether the rows of this mask have enough in each arm, enough events and enough clusters."""
        arms, y = [among & (self.t == arm) for arm in (0, 1)], self.y[among]
        if min(int(rows.sum()) for rows in arms) < fewest or (y != y.median()).sum() < MIN_EVENTS:
            return False
        return self.clusters is None or min(len(self.clusters[rows].unique()) for rows in arms) >= MIN_CLUSTERS // 2

    def subset(self, rows: torch.Tensor) -> "Sample":
        """The rows at these positions, encoded as before."""
        places, clusters = to_numpy(rows), None if self.clusters is None else self.clusters[rows]
        return replace(
            self,
            row_ids=self.row_ids[places],
            frame=self.frame.iloc[places],
            x=self.x[rows],
            t=self.t[rows],
            y=self.y[rows],
            clusters=None if clusters is None else clusters.unique(return_inverse=True)[1],
        )


def prepare(table: Table, study: Study) -> Sample:
    if study.treatment is None or study.outcome is None or not study.covariates:
        raise InputError("The study is incomplete. Choose a treatment, an outcome and at least one covariate.")
    sample = encode(table, study)
    if not sample.features:
        raise InputError("None of the covariates varies. Choose at least one that does.")
    return sample


def encode(table: Table, study: Study, dose: bool = False) -> Sample:
    """It needs no covariate. With `dose`, the treatment is an amount."""
    if study.treatment is None or study.outcome is None:
        raise InputError("The study is incomplete. Choose a treatment and an outcome.")
    frame = columns_in_use(table.frame, study)
    treatment = (code_dose if dose else code_treatment)(frame[study.treatment], study)
    outcome = code_outcome(frame[study.outcome], study)
    lacking = frame[study.treatment].isna() | outcome.values.isna()
    kept = ~lacking & treatment.values.notna()
    left_out = {
        "by the filters": len(table.frame) - len(frame),
        "for lacking the treatment or the outcome": lacking.sum(),
        "for being in neither arm": (~lacking & ~kept).sum(),
    }
    warnings = [*table.notes, *(f"{_rows(count)} left out {why}." for why, count in left_out.items() if count)]
    warnings += [] if dose else uneven_losses(treatment.values, outcome.values.isna())
    if any(rule.column == study.outcome for rule in study.filters):
        warnings.append("Rows were filtered by their outcome, which biases the effect unless it only removes errors.")
    frame, t, y = frame[kept], treatment.values[kept].to_numpy(), outcome.values[kept].to_numpy()
    if dose and len(t) < MIN_DOSE_ROWS:
        raise InputError(f"A curve needs {MIN_DOSE_ROWS} rows with an outcome, and there are {len(t)}. Bring more.")
    arms = (t.argsort(kind="stable").argsort() >= len(t) / 2).astype(np.float64) if dose else t
    _refuse_too_little(study, arms, y, outcome)
    warnings += rare_events(t, y) if outcome.binary and not dose else []
    features = _encode_covariates(frame, study, t, y, warnings)
    return Sample(
        table=table,
        study=study,
        row_ids=frame.index.to_numpy(),
        frame=frame,
        x=to_tensor(np.column_stack([np.empty((len(t), 0)), *features.values()])),
        features=tuple(features),
        t=to_tensor(t),
        y=to_tensor(y),
        binary=outcome.binary,
        clusters=None if study.cluster is None else cluster_codes(frame[study.cluster], arms, warnings),
        arms=(treatment.zero, treatment.one) if treatment.one and treatment.zero else None,
        event=outcome.one,
        warnings=tuple(warnings),
    )


def _rows(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"


def columns_in_use(frame: pd.DataFrame, study: Study) -> pd.DataFrame:
    roles: dict[str, str] = {}
    for name, role in study.roles():
        if name in roles:
            raise InputError(f"'{name}' has two roles, {roles[name]} and {role}. Give it one.")
        roles[name] = role
    for name in study.columns:
        if name not in frame:
            close = [column for column in frame.columns if column.casefold() == name.casefold()]
            close = close or difflib.get_close_matches(name, list(frame.columns), 1)
            hint = f"Did you mean '{close[0]}'?" if close else f"Choose from: {listing(list(frame.columns), 20)}."
            raise InputError(f"The table has no column '{name}'. {hint}")
    frame = pd.DataFrame({name: as_declared(frame[name], study.variable(name)) for name in study.columns})
    if not study.filters:
        return frame
    kept = passing_rows(frame, study)
    if not kept.any():
        rules = "; ".join(describe_filter(rule) for rule in study.filters)
        raise InputError(f"No row passes the filters ({rules}). Loosen them.")
    return frame[kept]


def _refuse_too_little(study: Study, t: NDArray[np.float64], y: NDArray[np.float64], outcome: Coded) -> None:
    treated, controls = int(t.sum()), int((1 - t).sum())
    if min(treated, controls) < MIN_ARM_ROWS:
        raise InputError(
            f"There are {treated:,} treated and {controls:,} comparison rows with an outcome, and each arm needs "
            f"at least {MIN_ARM_ROWS}. Check the treatment's coding, or bring more rows."
        )
    if all(np.ptp(y[t == arm]) == 0 for arm in (0, 1)) and np.ptp(y) > 0:
        raise InputError(f"The outcome '{study.outcome}' is a copy of the treatment. Choose another column.")
    unusual = int((y != np.median(y)).sum())
    if unusual < MIN_EVENTS:
        raise InputError(
            f"The outcome '{study.outcome}' is the same in {f'all but {_rows(unusual)}' if unusual else 'every row'}, "
            "so no effect on it can be told. "
            f"Choose {'a more common event' if outcome.binary else 'an outcome that varies'}, or bring more rows."
        )


def _encode_covariates(
    frame: pd.DataFrame, study: Study, t: NDArray[np.float64], y: NDArray[np.float64], warnings: list[str]
) -> dict[Feature, NDArray[np.float64]]:
    features: dict[Feature, NDArray[np.float64]] = {}
    gaps = []
    for name in sorted(set(study.covariates), key=list(study.covariates).index):
        column = frame[name]
        if is_identifier(column):
            raise InputError(f"'{name}' numbers the rows, like an identifier. Leave it out of the covariates.")
        encoded = encode_covariate(column, study.variable(name).kind)
        if not encoded:
            warnings.append(f"'{name}' never varies and was left out.")
            continue
        refuse_copies(name, np.stack(list(encoded.values())), {"treatment": t, "outcome": y})
        refuse_giveaway(column, y)
        if seems_later(study, name):
            warnings.append(f"'{name}' reads like a later measurement. If it followed the treatment, leave it out.")
        if column.isna().any():
            gaps.append(f"'{name}' ({column.isna().sum():,})")
        features |= encoded
        if len(features) > (most := min(MAX_FEATURES, MAX_CELLS // len(frame))):
            raise InputError(f"The covariates and their categories number over {most:,}, the limit here. Choose fewer.")
    if gaps:
        warnings.append(f"Rows with gaps in {listing(gaps)} were kept.")
    return features


def cluster_codes(column: pd.Series, t: NDArray[np.float64] | None, warnings: list[str]) -> torch.Tensor:
    codes, _ = pd.factorize(as_levels(column), sort=True)
    if (codes < 0).any():
        raise InputError(f"The cluster column '{column.name}' is empty in row {column.isna().idxmax()}. Fill it in.")
    count = codes.max() + 1
    fewest = count if t is None else min(len(np.unique(codes[t == arm])) for arm in (0, 1))
    if count < MIN_CLUSTERS or fewest < MIN_CLUSTERS // 2:
        raise InputError(
            f"'{column.name}' has {count} clusters, and one arm appears in only {fewest}. An interval needs "
            f"{MIN_CLUSTERS}, with each arm in {MIN_CLUSTERS // 2}. Use the column as a covariate instead."
        )
    rough = ", so few that it is rough" if count < 30 else ""
    warnings.append(f"The interval counts the {count:,} clusters of '{column.name}' as its units{rough}.")
    return to_tensor(codes).long()
