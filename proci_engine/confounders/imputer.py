"""What the review needs from a method of imputation, and what the two methods share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.estimators.estimate import Estimate
from proci_engine.runtime.seeds import Random
from proci_engine.stats.features import standardise
from proci_engine.stats.kcit_fast import FastTest

IMPUTATIONS = 5
MAX_TESTED_ROWS = 3_500
LEVEL = 0.05


@dataclass(frozen=True)
class Verdict:
    p_value: float | None  # None until the model has answered
    remaining_bias: float | None = None  # known only where strengths are stated
    doubt: str = ""  # why the p-value cannot be relied on

    @property
    def passed(self) -> bool:
        return self.p_value is not None and self.p_value > LEVEL and not self.doubt


class Imputer(Protocol):
    @property
    def baseline(self) -> Baseline: ...

    def confounders(self, accepted: Sequence[Confounder], rows: torch.Tensor) -> dict[str, torch.Tensor]:
        """Joint draws of the accepted confounders by name, each as imputations by the given rows."""

    def in_force(self, confounder: Confounder) -> Confounder:
        """With the strengths that its draws follow."""

    def estimate(self, accepted: Sequence[Confounder], among: torch.Tensor | None = None) -> Estimate:
        """The headline with at least one confounder, for the population or its rows `among` a group."""

    def row_effects(self, accepted: Sequence[Confounder]) -> torch.Tensor: ...

    def test(self, accepted: Sequence[Confounder], undecided: Sequence[Confounder]) -> Verdict:
        """Of the hypothesis that (Y0, Y1) is independent of T, given covariates and the accepted confounders."""


def as_features(accepted: Sequence[Confounder], imputed: dict[str, torch.Tensor]) -> torch.Tensor:
    """Imputations by rows by standardised features."""
    codes = torch.cat([each.belief.distribution.codes(imputed[each.name]) for each in accepted], 2)
    return standardise(codes.flatten(0, 1)).view(codes.shape)


def imputed_features(imputer: Imputer, accepted: Sequence[Confounder]) -> torch.Tensor:
    return as_features(accepted, imputer.confounders(accepted, imputer.baseline.sample.everyone))


def independence_test(baseline: Baseline, rows: torch.Tensor, given: torch.Tensor) -> FastTest:
    sample = baseline.sample
    clusters = None if sample.clusters is None else sample.clusters[rows]
    return FastTest(sample.t[rows, None], given[rows], baseline.seed, clusters)


def tested_rows(baseline: Baseline) -> torch.Tensor:
    """Rows with counterparts in the other arm. When some must go, the rarer arm is spared, since it holds the power."""
    t, propensity = baseline.sample.t, baseline.nuisance.propensity
    shared = (propensity >= propensity[t == 1].min()) & (propensity <= propensity[t == 0].max())
    shared &= baseline.population.known
    if min(int((shared & (t == arm)).sum()) for arm in (0, 1)) < 10:
        shared = baseline.population.known
    rare, common = sorted(((shared & (t == arm)).nonzero()[:, 0] for arm in (0, 1)), key=len)
    random = Random(baseline.seed, "tested rows")
    rare = rare[random.subset(len(rare), MAX_TESTED_ROWS // 2)]
    return torch.cat([rare, common[random.subset(len(common), MAX_TESTED_ROWS - len(rare))]]).sort().values
