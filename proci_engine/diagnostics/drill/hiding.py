"""A study with one covariate hidden, and what the table says that covariate really does."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.data.columns import listing
from proci_engine.data.covariates import MISSING_LEVEL, RARE_LEVEL, Feature
from proci_engine.data.sample import Sample
from proci_engine.diagnostics.placement import influence
from proci_engine.estimators.doubly_robust import doubly_robust
from proci_engine.estimators.nuisance import fit_nuisance
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.progress import Progress
from proci_engine.stats.ridge import first_slope

USUAL_DRILLS = {"elicited": 3, "rows": 2}  # by method
CLEAR = 2  # standard errors


@dataclass(frozen=True)
class TrueLink:
    """Given the other covariates, for having the trait or for one standard deviation, as a `Strength` is."""

    strength: float
    clear: bool


@dataclass(frozen=True)
class Hidden:
    baseline: Baseline  # without the covariate, on the same rows and folds, and for the same population
    feature: Feature  # of several categories, the one that confounds most
    values: torch.Tensor  # 0 or 1, or standard scores
    on_treatment: TrueLink
    on_outcome: TrueLink


def can_hide(sample: Sample) -> list[str]:
    """One covariate must be left to adjust for."""
    telling = [feature.column for feature in sample.features if feature.level not in (MISSING_LEVEL, RARE_LEVEL)]
    return list(dict.fromkeys(telling)) if len(sample.covariates) > 1 else []


def refuse_unhideable(sample: Sample, columns: Sequence[str]) -> None:
    if not (possible := can_hide(sample)):
        raise InputError("The drill hides one covariate and adjusts for the rest. Choose at least two covariates.")
    if strays := [column for column in columns if column not in possible]:
        raise InputError(f"The drill cannot hide '{strays[0]}'. Choose from: {listing(possible, 20)}.")


def worth_hiding(baseline: Baseline) -> list[str]:
    """Those whose loss would move the estimate most come first."""
    return sorted(can_hide(baseline.sample), key=lambda column: -abs(influence(baseline).omitting([column]).shift))


def hide(whole: Baseline, column: str, progress: Progress) -> Hidden:
    return whole.memo.get(("hidden", column), lambda: _hide(whole, column, progress))


def _hide(whole: Baseline, column: str, progress: Progress) -> Hidden:
    sample, known = whole.sample.without(column), whole.population.known
    nuisance = fit_nuisance(sample, whole.seed, progress, known=known)
    baseline = Baseline(sample, nuisance, doubly_robust(sample, nuisance, whole.population), whole.seed)

    def described(feature: Feature, values: torch.Tensor) -> Hidden:
        values = (values > values.min()).double() if feature.two_valued else values
        x = torch.cat([values[:, None], sample.x], 1)[known]
        fits = (
            first_slope(x, sample.t[known], binary=True),
            first_slope(torch.cat([x, sample.t[known, None]], 1), sample.y[known], sample.binary),
        )
        return Hidden(
            baseline, feature, values, *(TrueLink(slope, abs(slope) > CLEAR * error) for slope, error in fits)
        )

    candidates = [
        described(feature, values)
        for feature, values in zip(whole.sample.features, whole.sample.x.T, strict=True)
        if feature.column == column and feature.level not in (MISSING_LEVEL, RARE_LEVEL)
    ]
    return max(
        candidates,
        key=lambda each: abs(each.on_treatment.strength * each.on_outcome.strength) * float(each.values.var()),
    )
