"""The headline: augmented inverse probability weighting on cross-fitted regressions."""

from dataclasses import replace

import torch

from proci_engine.data.sample import Sample
from proci_engine.estimators.estimate import Estimate, Population
from proci_engine.estimators.nuisance import Nuisance, weight_floor
from proci_engine.stats.intervals import margin, unseen_variance


def arm_weights(sample: Sample, nuisance: Nuisance, population: Population) -> torch.Tensor:
    """Rows by arm: the weights, not yet normalised, that make each arm resemble the population."""
    chance = torch.stack([1 - nuisance.balancing, nuisance.balancing], 1)
    floored = chance.clamp(min=chance.new_tensor([weight_floor(sample.t, arm) for arm in (0, 1)]))
    if population.estimand == "att":
        weights = torch.stack([chance[:, 1] / floored[:, 0], torch.ones_like(sample.t)], 1)
    else:
        weights = population.rows[:, None] / floored
    return weights * population.weights[:, None] * torch.stack([1 - sample.t, sample.t], 1)


def doubly_robust(
    sample: Sample,
    nuisance: Nuisance,
    population: Population,
    among: torch.Tensor | None = None,
    weights: torch.Tensor | None = None,
) -> Estimate:
    """`among` narrows the population to a subgroup defined by covariates."""
    weights = arm_weights(sample, nuisance, population) if weights is None else weights
    if among is not None:
        weights, population = weights * among[:, None], replace(population, rows=population.rows & among)
    target = population.rows * population.weights
    weights, target = weights / weights.sum(0), target / target.sum()

    residuals = sample.y[:, None] - nuisance.outcomes
    modelled, correction = target @ nuisance.outcomes, (weights * residuals).sum(0)
    influence = target[:, None] * (nuisance.outcomes - modelled) + weights * (residuals - correction)
    means = modelled + correction
    value = float(means[1] - means[0])
    unseen = unseen_variance(residuals, weights) + population.unresolved_bias**2
    half_width = margin(influence[:, 1] - influence[:, 0], sample.clusters, unseen)
    return Estimate(
        value,
        population,
        "interval",
        value - half_width,
        value + half_width,
        row_effects=nuisance.outcomes[:, 1] - nuisance.outcomes[:, 0],
        risks=as_risks(means) if sample.binary else None,
    )


def as_risks(means: torch.Tensor) -> tuple[float, float]:
    untreated, treated = means.clamp(0, 1).tolist()
    return untreated, treated
