"""How much confounding an estimate can bear, on the scale of Cinelli and Hazlett (2020).

A confounder that explains a share t of the treatment's remaining variation and y of the outcome's can move the estimate
by at most scale * sqrt(y t / (1 - t)). The scale is that of Chernozhukov et al. (2022), which needs no linear model.
"""

import math
from dataclasses import dataclass

import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.diagnostics.overlap import overlap
from proci_engine.estimators.doubly_robust import arm_weights
from proci_engine.estimators.estimate import Estimate

LOG_RATIO_PER_DEVIATION = 0.91  # VanderWeele and Ding (2017)


@dataclass(frozen=True)
class BiasBound:
    outcome_variance: float  # what covariates and treatment leave
    scale: float

    def at(self, of_treatment: torch.Tensor, of_outcome: torch.Tensor) -> torch.Tensor:
        return self.scale * (of_outcome * of_treatment / (1 - of_treatment)).sqrt()

    def share_of_both(self, bias: float) -> float:
        """The equal share of treatment and outcome that allows this bias."""
        square = (bias / self.scale) ** 2
        return (math.sqrt(square**2 + 4 * square) - square) / 2

    def share_of_treatment(self, bias: float, of_outcome: float) -> float:
        """The share of treatment that allows this bias, given the share of the outcome."""
        return bias**2 / max(bias**2 + self.scale**2 * of_outcome, 1e-300)


def bias_bound(baseline: Baseline) -> BiasBound:
    weights = arm_weights(baseline.sample, baseline.nuisance, baseline.population)
    used = weights.sum(1) > 0
    variance = max(float(baseline.residuals[used].square().mean()), 1e-300)
    return BiasBound(variance, math.sqrt(variance * float(used.sum() * (weights / weights.sum(0)).square().sum())))


@dataclass(frozen=True)
class Robustness:
    """What would take the estimate to zero, and what would take the nearer end of its interval there."""

    robustness_value: float
    robustness_value_interval: float
    e_value: float
    e_value_interval: float


def robustness(baseline: Baseline, estimate: Estimate) -> Robustness:
    (low, high), size, bound = estimate.interval, abs(estimate.value), bias_bound(baseline)
    nearer = max(low, -high, 0)
    if estimate.risks:
        # An arm with no events is given half of one.
        without, with_treatment = (
            max(risk, 0.5 / rows) for risk, rows in zip(estimate.risks, overlap(baseline).effective, strict=True)
        )
        # The ratio's limit follows from the difference's, so that the two always agree on whether zero is excluded.
        treated_at_limit = without + (with_treatment - without) * nearer / max(size, 1e-300)
        log_ratios = [abs(math.log(risk / without)) for risk in (with_treatment, treated_at_limit)]
    else:
        spread = float(torch.cov(baseline.sample.y, aweights=baseline.relevance).sqrt())
        log_ratios = [LOG_RATIO_PER_DEVIATION * effect / max(spread, 1e-300) for effect in (size, nearer)]
    return Robustness(bound.share_of_both(size), bound.share_of_both(nearer), *map(e_value, log_ratios))


def e_value(log_ratio: float) -> float:
    ratio = math.exp(min(abs(log_ratio), 50))
    return ratio + math.sqrt(ratio * (ratio - 1))
