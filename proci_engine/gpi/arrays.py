"""GPI on arrays. They pass through the same checks and fits as a table does."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from proci_engine.data.sample import encode
from proci_engine.data.study import Study
from proci_engine.data.table import table_from_frame
from proci_engine.gpi.contests import Pairing, read_contests
from proci_engine.gpi.curve import Curve
from proci_engine.gpi.deconfounder import FOLDS, Content, Role
from proci_engine.gpi.effect import Effect
from proci_engine.gpi.fitting import fit
from proci_engine.gpi.inputs import MIN_ROWS
from proci_engine.gpi.pairs import Ranking, fit_pairs
from proci_engine.gpi.residuals import Correlation, rank_correlation
from proci_engine.gpi.settings import MOST_FOLDS, MOST_TRIALS, Settings
from proci_engine.runtime.device import to_numpy, to_tensor
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.progress import Progress
from proci_engine.stats.arguments import as_matrices


def estimate_effect(
    r: Any,
    t: Any,
    y: Any,
    role: Role = "confounder",
    covariates: Any = None,
    cluster: Any = None,
    seed: int = 0,
    *,
    folds: int = FOLDS,
    trials: int = 0,
) -> Effect:
    """The effect of a 0/1 treatment. `r` has a row of numbers for each text or image."""
    if r is None or len(np.unique(_plain(t).astype(str))) > 2:
        raise InputError("estimate_effect needs r, and a t of 0 and 1 with no gaps. For amounts, use estimate_curve.")
    found = _fit(r, t, y, _settings(role, folds, trials), covariates, cluster, seed, dose=False)
    assert isinstance(found, Effect)
    return found


def estimate_curve(
    r: Any,
    t: Any,
    y: Any,
    role: Role = "confounder",
    covariates: Any = None,
    cluster: Any = None,
    seed: int = 0,
    *,
    folds: int = FOLDS,
    trials: int = 0,
) -> Curve:
    """The mean outcome at each amount of treatment. With covariates, `r` may be None."""
    found = _fit(r, t, y, _settings(role, folds, trials), covariates, cluster, seed, dose=True)
    assert isinstance(found, Curve)
    return found


def estimate_pairs(
    r: Any, category: Any, first: Any, second: Any, winner: Any, cluster: Any = None, seed: int = 0
) -> Ranking:
    """`r` and `category` go by item. For each comparison, `winner` is 0 (the first item), 1 (a tie) or 2."""
    [vectors], kinds = as_matrices(r=r), _plain(category)
    frame = _frame(first=first, second=second, winner=winner, cluster=cluster)
    if len(kinds) != len(vectors) or not frame[["first", "second"]].isin(range(len(vectors))).all(axis=None):
        raise InputError("Give a category for each row of r, and in first and second only the positions of its rows.")
    if not frame["winner"].isin([0, 1, 2]).all():
        raise InputError("winner must be 0 if the first item won, 1 for a tie, and 2 if the second won.")
    frame["category"], frame["its category"] = (kinds[frame[side].astype(int)] for side in ("first", "second"))
    study = Study(text="first", treatment="category", outcome="winner", cluster=None if cluster is None else "cluster")
    pairing = Pairing(content="second", treatment="its category", first_wins="0", second_wins="2", tie="1")
    contests = read_contests(table_from_frame(frame), study, pairing)
    return fit_pairs(Content(vectors[to_tensor(contests.items["first"]).long()]), contests, seed, Progress())


def residual_check(residuals: Any, candidate: Any, cluster: Any = None, seed: int = 0) -> Correlation:
    frame = _frame(residuals=residuals, candidate=candidate, cluster=cluster)
    as_matrices(residuals=frame["residuals"], candidate=frame["candidate"].fillna(0))
    clusters = None if cluster is None else to_tensor(pd.factorize(frame["cluster"], use_na_sentinel=False)[0]).long()
    return rank_correlation(to_tensor(frame["residuals"]), to_tensor(frame["candidate"]), clusters, seed, "candidate")


def _settings(role: Role, folds: int, trials: int) -> Settings:
    if role not in ("confounder", "treatment") or not (2 <= folds <= MOST_FOLDS and 0 <= trials <= MOST_TRIALS):
        raise InputError(
            f"Give role as 'confounder' or 'treatment', 2 to {MOST_FOLDS} folds and 0 to {MOST_TRIALS} trials."
        )
    return Settings(role=role, folds=folds, trials=trials)


def _plain(values: Any) -> np.ndarray:
    return to_numpy(values) if isinstance(values, torch.Tensor) else np.asarray(values)


def _frame(**named: Any) -> pd.DataFrame:
    """By position, whatever index a Series carries."""
    columns = {name: np.atleast_1d(_plain(values).squeeze()) for name, values in named.items() if values is not None}
    if len({values.shape for values in columns.values()}) > 1 or any(each.ndim != 1 for each in columns.values()):
        shapes = ", ".join(f"{name} has {values.shape}" for name, values in columns.items())
        raise InputError(f"Shapes: {shapes}. Pass vectors of one length.")
    return pd.DataFrame(columns)


def _fit(
    r: Any, t: Any, y: Any, settings: Settings, covariates: Any, cluster: Any, seed: int, dose: bool
) -> Effect | Curve | Ranking:
    frame = _frame(t=t, y=y, cluster=cluster)
    given = covariates if isinstance(covariates, pd.DataFrame) or covariates is None else _plain(covariates)
    extra = pd.DataFrame(index=frame.index) if given is None else pd.DataFrame(given).reset_index(drop=True)
    extra = extra.add_prefix("covariate ")
    vectors = None if r is None else as_matrices(r=r)[0]
    if {len(extra), len(frame if vectors is None else vectors)} != {len(frame)} or len(frame) < MIN_ROWS:
        raise InputError(f"t has {len(frame)} rows. Pass as many of r and of the covariates, and at least {MIN_ROWS}.")
    study = Study(
        treatment="t",
        outcome="y",
        covariates=tuple(extra.columns),
        cluster=None if cluster is None else "cluster",
        text=None if vectors is None else "r",
    )
    sample = encode(table_from_frame(frame.join(extra).assign(r=0.0)), study, dose)
    if vectors is None and not sample.features:
        raise InputError("There is nothing to adjust for. Pass r, or a covariate that varies.")
    content = None if vectors is None else Content(vectors[to_tensor(sample.row_ids - 1).long()])
    return fit(sample, content, settings, seed, Progress()).found
