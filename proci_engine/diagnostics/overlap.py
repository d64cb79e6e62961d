"""How far each arm has counterparts in the other."""

from dataclasses import dataclass

import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.estimators.doubly_robust import arm_weights
from proci_engine.estimators.nuisance import weight_floor
from proci_engine.estimators.population import without_counterparts


@dataclass(frozen=True)
class Overlap:
    alone: int  # rows with almost no counterparts
    trimmed: int  # those of them that the effect is not for
    capped: int  # rows whose weight was cut
    effective: tuple[int, int]  # how many equally weighted rows each arm is worth


def overlap(baseline: Baseline) -> Overlap:
    t, propensity, population = baseline.sample.t, baseline.nuisance.propensity, baseline.population
    alone = torch.logical_or(*without_counterparts(t, propensity))
    weights = arm_weights(baseline.sample, baseline.nuisance, population)
    capped = (t == 0) & (1 - baseline.nuisance.balancing < weight_floor(t, 0))
    if population.estimand != "att":
        capped |= (t == 1) & (baseline.nuisance.balancing < weight_floor(t, 1))
    untreated, treated = (weights.sum(0).square() / weights.square().sum(0)).round().long().tolist()
    return Overlap(
        int(alone.sum()),
        int((alone & ~population.rows).sum()),
        int((capped & (weights.sum(1) > 0)).sum()),
        (untreated, treated),
    )
