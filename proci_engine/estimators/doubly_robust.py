"""The headline: augmented inverse probability weighting on cross-fitted regressions."""

from dataclasses import dataclass

import torch

from proci_engine.data.sample import Sample
from proci_engine.estimators.estimate import Estimate, Population
from proci_engine.estimators.nuisance import Nuisance, weight_floor
from proci_engine.stats.intervals import margin


@dataclass(frozen=True)
class ArmMeans:
    means: torch.Tensor  # without and with treatment
    margin: float  # of their difference


def arm_means(sample: Sample, nuisance: Nuisance, population: Population, among: torch.Tensor | None = None) -> ArmMeans:
    """`among` narrows the population to a subgroup defined by covariates."""
    within = torch.ones_like(population.rows) if among is None else among
    target = (population.rows & within).double()
    chance = torch.stack([1 - nuisance.propensity, nuisance.propensity], 1)
    floored = chance.clamp(min=chance.new_tensor([weight_floor(sample.t, arm) for arm in (0, 1)]))
    if population.estimand == "att":
        weights = torch.stack([chance[:, 1] / floored[:, 0], torch.ones_like(target)], 1) * within[:, None]
    else:
        weights = target[:, None] / floored
    weights = weights * torch.stack([1 - sample.t, sample.t], 1)
    weights, target = weights / weights.sum(0), target / target.sum()

    residuals = sample.y[:, None] - nuisance.outcomes
    modelled, correction = target @ nuisance.outcomes, (weights * residuals).sum(0)
    influence = target[:, None] * (nuisance.outcomes - modelled) + weights * (residuals - correction)
    return ArmMeans(modelled + correction, margin(influence[:, 1] - influence[:, 0], sample.clusters))


def doubly_robust(sample: Sample, nuisance: Nuisance, population: Population) -> Estimate:
    arms = arm_means(sample, nuisance, population)
    value = float(arms.means[1] - arms.means[0])
    return Estimate(
        value,
        population,
        "interval",
        value - arms.margin,
        value + arms.margin,
        row_effects=nuisance.outcomes[:, 1] - nuisance.outcomes[:, 0],
        risks=as_risks(arms.means) if sample.binary else None,
    )


def as_risks(means: torch.Tensor) -> tuple[float, float]:
    untreated, treated = means.clamp(0, 1).tolist()
    return untreated, treated
