"""Rows of the sample as the text that a model reads, and the choice of which rows and columns it reads."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.distributions import Bernoulli
from proci_engine.confounders.families.base import GRADES
from proci_engine.data.columns import as_levels, as_numbers, as_yes_no, guess_kind
from proci_engine.data.sample import Sample
from proci_engine.runtime.device import to_numpy
from proci_engine.runtime.seeds import Random
from proci_engine.stats.features import standardise

LONGEST_LABEL = 45
LONGEST_VALUE = 60
STEPS_IN_A_SPREAD = 20  # numbers are rounded to the power of ten below this fraction of their standard deviation
GRADES_BY_COUNT = {2: (1, 3), 3: (1, 2, 3), 4: (0, 1, 3, 4), 5: (0, 1, 2, 3, 4)}
_UNIT = re.compile(r" \([^()]*\)$")
_ACTION = re.compile(r"[A-Za-z]+ing [^:=]+$")  # as in "being married"

Codes = NDArray[np.intp]


@dataclass(frozen=True)
class Field:
    """One part of a record."""

    codes: Codes  # each row's place in `texts`
    texts: Sequence[str]
    features: torch.Tensor  # the same information, for the surrogate


def groups(fields: Sequence[Field]) -> Codes:
    """One number for each different record."""
    codes = np.zeros_like(fields[0].codes)
    for field in fields:
        codes = pd.factorize(codes * len(field.texts) + field.codes)[0]
    return codes


def record(fields: Sequence[Field], row: int) -> str:
    return "; ".join(field.texts[field.codes[row]] for field in fields)


class Records:
    def __init__(self, sample: Sample, seed: int) -> None:
        self.sample, self._seed = sample, seed
        self._covariates: dict[str, Field] = {}

    def label(self, column: str) -> str:
        """The description without its unit, or the name if that would be long. The context gives both in full."""
        meaning = _UNIT.sub("", self.sample.study.meaning(column))
        return meaning if len(meaning) <= LONGEST_LABEL else column.replace("_", " ")

    def columns(self, most: int) -> tuple[str, ...]:
        """The covariates that go most with treatment and outcome, in the study's order."""
        sample = self.sample
        closeness = (sample.x.T @ standardise(torch.stack([sample.t, sample.y], 1))).square().sum(1)
        ranked = dict.fromkeys(sample.features[i].column for i in closeness.argsort(descending=True, stable=True))
        return tuple(sorted(list(ranked)[:most], key=sample.study.covariates.index))

    def chosen(self, columns: Sequence[str], budget: int) -> Codes:
        """Rows that may be shown: those with the first `budget` different records, taking turns by arm and grade."""
        shuffled = to_numpy(self.uniform("rows asked", 1)[0].argsort())
        strata = (self.treatment.codes * len(GRADES) + to_numpy(self.grades))[shuffled]
        order = shuffled[pd.Series(strata).groupby(strata).cumcount().to_numpy().argsort(stable=True)]
        distinct = groups([self.treatment, self.outcome, *map(self.covariate, columns)])[order]
        return order[pd.factorize(distinct)[0] < budget]

    def uniform(self, purpose: str, draws: int) -> torch.Tensor:
        """Draws by rows. A row gets the same numbers wherever it stands in the file, so sorting costs no requests."""
        return Random(self._seed, purpose).uniform(draws, len(self.sample))[:, self._ranks]

    @cached_property
    def _ranks(self) -> torch.Tensor:
        sample = self.sample
        weights = Random(0, "row order").normal(sample.x.shape[1] + 1)
        return (sample.x @ weights[1:] + sample.t * weights[0] + standardise(sample.y)).argsort(stable=True).argsort()

    @cached_property
    def cuts(self) -> torch.Tensor:
        """The top of each grade of the outcome but the last. Grades are fifths, merged where values tie."""
        ordered = self.sample.y.sort().values
        cuts = ordered[torch.arange(1, len(GRADES), device=ordered.device) * len(ordered) // len(GRADES)].unique()
        below_top = ordered[ordered < ordered[-1]]
        return cuts.clamp(max=below_top[-1]).unique()

    @cached_property
    def grades(self) -> torch.Tensor:
        return torch.bucketize(self.sample.y, self.cuts)

    @property
    def grade_names(self) -> tuple[str, ...]:
        return tuple(GRADES[place] for place in GRADES_BY_COUNT[len(self.cuts) + 1])

    @cached_property
    def treatment(self) -> Field:
        sample, label = self.sample, self.label(str(self.sample.study.treatment))
        texts = [f"{label}: {arm}" for arm in sample.arms] if sample.arms else _no_and_yes(label)
        return Field(to_numpy(sample.t).astype(np.intp), texts, standardise(sample.t[:, None]))

    @property
    def outcome_label(self) -> str:
        label = self.label(str(self.sample.study.outcome))
        return f"{label} being {self.sample.event}" if self.sample.event else label

    @cached_property
    def outcome(self) -> Field:
        sample, grades = self.sample, to_numpy(self.grades)
        if sample.binary:
            features = standardise(torch.stack([sample.y, sample.y * sample.t], 1))
            label = self.label(str(sample.study.outcome))
            answers = (
                [f"{label}: not {sample.event}", f"{label}: {sample.event}"] if sample.event else _no_and_yes(label)
            )
            return Field(grades, answers, features)
        codes, numbers = _rounded(pd.Series(to_numpy(sample.y)))
        codes, pairs = pd.factorize(codes * len(GRADES) + grades)
        texts = [
            f"{self.outcome_label}: {numbers[pair // len(GRADES)]} ({self.grade_names[pair % len(GRADES)]})"
            for pair in pairs
        ]
        steps = (self.grades[:, None] > torch.arange(len(self.cuts), device=sample.y.device)).double()
        return Field(codes, texts, standardise(torch.cat([torch.stack([sample.y, sample.y * sample.t], 1), steps], 1)))

    def covariate(self, column: str) -> Field:
        if column not in self._covariates:
            sample, values, label = self.sample, self.sample.frame[column], self.label(column)
            numeric = (sample.study.variable(column).kind or guess_kind(values)) == "number"
            if _ACTION.match(label) and values.nunique() <= 2 and (yes_no := as_yes_no(as_levels(values))) is not None:
                codes, texts = yes_no.fillna(2).to_numpy(np.intp), [*_no_and_yes(label), f"{label}: unknown"]
            else:
                codes, spelled = _rounded(as_numbers(values)) if numeric else _spelled(as_levels(values))
                texts = [f"{label}: {value}" for value in spelled]
            own = [i for i, feature in enumerate(sample.features) if feature.column == column]
            self._covariates[column] = Field(codes, texts, sample.x[:, own])
        return self._covariates[column]


def imputed_field(confounder: Confounder, values: torch.Tensor) -> Field:
    distribution = confounder.belief.distribution
    features = standardise(distribution.codes(values))
    if isinstance(distribution, Bernoulli):
        return Field(to_numpy(values).astype(np.intp), _no_and_yes(f"having {confounder.trait}"), features)
    shown = pd.Series(distribution.display(to_numpy(values)))
    codes, spelled = _rounded(shown) if pd.api.types.is_numeric_dtype(shown) else _spelled(shown)
    return Field(codes, [f"{confounder.name}: {value}" for value in spelled], features)


def _no_and_yes(label: str) -> list[str]:
    """Without the words yes and no where the label allows, because a small model echoes them in its answer."""
    if not _ACTION.match(label):
        return [f"{label}: no", f"{label}: yes"]
    return [label.replace("having no ", "having ", 1) if label.startswith("having no ") else f"not {label}", label]


def _spelled(values: pd.Series) -> tuple[Codes, list[str]]:
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    return codes, ["unknown" if pd.isna(each) else " ".join(str(each).split())[:LONGEST_VALUE] for each in distinct]


def _rounded(numbers: pd.Series) -> tuple[Codes, list[str]]:
    """Further digits would cost tokens, tell a model nothing, and help to identify a person."""
    lower, upper = numbers.quantile([0.16, 0.84])
    spread = min(numbers.std(), (upper - lower) / 2 or math.inf)  # an outlier must not flatten the rest
    decimals = -math.floor(math.log10(spread / STEPS_IN_A_SPREAD)) if spread > 0 else 0
    codes, distinct = pd.factorize(numbers.round(decimals) + 0.0, use_na_sentinel=False)
    return codes, ["unknown" if math.isnan(each) else f"{each:.12g}" for each in distinct]
