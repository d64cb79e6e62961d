"""How strong one more confounder would have to be to erase the effect."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from proci_engine.confounders.adjustment import effect_shifts
from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Belief, Confounder, Strength
from proci_engine.confounders.distributions import Bernoulli
from proci_engine.confounders.ranges import Range
from proci_engine.runtime.device import to_numpy, to_tensor

ODDS_RATIOS = (1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 7.0, 10.0)
STEPS = 25


@dataclass(frozen=True)
class TippingPoint:
    odds_ratio: float  # on treatment
    outcome_strength: float  # in outcome units, or a log odds ratio


def tipping_points(baseline: Baseline, effect: float) -> list[TippingPoint]:
    """For a yes/no trait held by half the rows and unrelated to the covariates. Odds too weak are left out."""
    return baseline.memo.get(("tipping", effect), lambda: _tipping_points(baseline, effect))


def _tipping_points(baseline: Baseline, effect: float) -> list[TippingPoint]:
    strongest = math.copysign(2 * baseline.unexplained_spread, effect)
    most_odds = math.log(ODDS_RATIOS[-1])
    strength = Strength(treatment=Range(low=0, high=most_odds), outcome=Range.between(0, strongest))
    trait = Confounder(
        name="trait", belief=Belief(distribution=Bernoulli(rate=Range.exactly(0.5)), strengths=(strength,))
    )
    steps = np.linspace(0, 1, STEPS)
    grid = torch.cartesian_prod(to_tensor(np.log(ODDS_RATIOS) / most_odds), to_tensor(steps))
    quantiles = torch.cat([torch.zeros_like(grid), grid], 1)
    erased = to_numpy(effect_shifts(baseline, [trait], [quantiles]).abs()).reshape(len(ODDS_RATIOS), STEPS)
    return [
        TippingPoint(ratio, strongest * float(np.interp(abs(effect), row, steps)))
        for ratio, row in zip(ODDS_RATIOS, erased, strict=True)
        if row[-1] >= abs(effect)
    ]
