"""What the imputed confounders say about treatment and outcome, beyond the covariates."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.imputer import IMPUTATIONS, Imputer
from proci_engine.runtime.seeds import Random
from proci_engine.stats.cmi import Predictability
from proci_engine.stats.learners import LEARNERS

MAX_ROWS = 4_000
ROWS_AN_ARM = 1_000
ADDITIVE = {"splines": LEARNERS["splines"]}  # imputed confounders act additively, so one learner is enough


@dataclass(frozen=True)
class Information:
    name: str | None  # None for the random column
    about_treatment: float
    about_outcome: float


class InformationMeter:
    """Fits treatment and outcome to the covariates once, on `rows`, and then measures any number of columns."""

    def __init__(self, baseline: Baseline) -> None:
        sample, random = baseline.sample, Random(baseline.seed, "information")
        self.rows = random.subset(len(sample), MAX_ROWS)
        self.noise = random.normal(IMPUTATIONS, len(self.rows))
        self._treatment, self._outcome = (
            Predictability(target[self.rows], sample.x[self.rows], baseline.seed, ADDITIVE)
            for target in (sample.t, sample.y)
        )

    def measure(self, column: torch.Tensor) -> tuple[float, float]:
        """I(U;T|X) and I(U;Y|X) in nats."""
        return self._treatment.gain(column), self._outcome.gain(column)


def information(imputer: Imputer, accepted: Sequence[Confounder]) -> list[Information]:
    """Averaged over imputations, for each confounder, then a random one."""
    return imputer.baseline.memo.get(("information", tuple(accepted)), lambda: _information(imputer, accepted))


def _information(imputer: Imputer, accepted: Sequence[Confounder]) -> list[Information]:
    meter = InformationMeter(imputer.baseline)
    columns: list[tuple[str | None, torch.Tensor]] = [
        *imputer.confounders(accepted, meter.rows).items(),
        (None, meter.noise),
    ]
    return [Information(name, *map(fmean, zip(*map(meter.measure, draws), strict=True))) for name, draws in columns]


def imputed_by_arm(imputer: Imputer, confounder: Confounder) -> list[torch.Tensor]:
    """Imputed values among the comparison rows, then among the treated."""
    t, random = imputer.baseline.sample.t, Random(imputer.baseline.seed, "by arm")
    rows = imputer.baseline.sample.from_each_arm(ROWS_AN_ARM, random)
    values = imputer.confounders([confounder], rows)[confounder.name]
    return [values[:, t[rows] == arm].flatten() for arm in (0, 1)]
