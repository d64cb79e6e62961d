"""How alike the arms are in each covariate, before and after weighting."""

from dataclasses import dataclass

import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.estimators.doubly_robust import arm_weights

BALANCED = 0.1


@dataclass(frozen=True)
class Balance:
    label: str
    before: float  # the gap between the arms' means, in standard deviations
    after: float


def balance(baseline: Baseline) -> list[Balance]:
    """The least balanced first."""
    sample = baseline.sample
    spread = ((sample.x[sample.t == 0].var(0) + sample.x[sample.t == 1].var(0)) / 2).sqrt().clamp(min=1e-9)
    plain = torch.stack([1 - sample.t, sample.t], 1)
    before, after = (
        ((sample.x.T @ (weights / weights.sum(0))).diff()[:, 0].abs() / spread).tolist()
        for weights in (plain, arm_weights(sample, baseline.nuisance, baseline.population))
    )
    gaps = map(Balance, (feature.label for feature in sample.features), before, after)
    return sorted(gaps, key=lambda gap: -max(gap.before, gap.after))
