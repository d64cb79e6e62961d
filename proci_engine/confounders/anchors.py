"""The measured covariates' own strengths, which give words such as "more important" a size."""

from dataclasses import dataclass

import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.data.covariates import MISSING_LEVEL, RARE_LEVEL, Feature
from proci_engine.stats.ridge import fit_index

# Per standard deviation. The bounds keep a study whose covariates are all weak, or one is overwhelming, sensible.
LOG_ODDS_BOUNDS = (0.15, 0.4)
RESIDUAL_SHARE_BOUNDS = (0.08, 0.22)
LEADING_COVARIATES = 5
LINKED_COVARIATES = 2


@dataclass(frozen=True)
class Anchor:
    feature: Feature
    strength: float  # per standard deviation of the covariate, within the bounds


@dataclass(frozen=True)
class Anchors:
    treatment: Anchor
    outcome: Anchor
    influential: tuple[Feature, ...]  # those that confound most, where overlap with a proposal matters most


def find_anchors(baseline: Baseline) -> Anchors:
    sample = baseline.sample
    on_treatment = fit_index(sample.x, sample.t, binary=True, penalty=5.0).abs()
    on_outcome = fit_index(torch.cat([sample.t[:, None], sample.x], 1), sample.y, sample.binary, penalty=5.0)[1:].abs()
    spread = baseline.unexplained_spread
    outcome_bounds = (RESIDUAL_SHARE_BOUNDS[0] * spread, RESIDUAL_SHARE_BOUNDS[1] * spread)

    def ranked(scores: torch.Tensor) -> list[int]:
        order: list[int] = scores.argsort(descending=True, stable=True).tolist()
        return sorted(order, key=lambda i: sample.features[i].level in (MISSING_LEVEL, RARE_LEVEL))

    def anchor(scores: torch.Tensor, bounds: tuple[float, float]) -> Anchor:
        """The middle one of the leading covariates: analysts tend to have measured the very strongest already."""
        leading = ranked(scores)[:LEADING_COVARIATES]
        typical = leading[len(leading) // 2]
        return Anchor(sample.features[typical], float(scores[typical].clamp(*bounds)))

    influential = tuple(sample.features[i] for i in ranked(on_treatment * on_outcome)[:LINKED_COVARIATES])
    return Anchors(anchor(on_treatment, LOG_ODDS_BOUNDS), anchor(on_outcome, outcome_bounds), influential)
