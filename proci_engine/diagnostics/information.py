"""What the imputed confounders say about treatment and outcome, beyond the covariates."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import torch

from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.confounders.imputer import IMPUTATIONS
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


def information(imputer: ElicitedImputer, accepted: Sequence[Confounder]) -> list[Information]:
    """I(U;T|X) and I(U;Y|X) in nats, averaged over imputations, for each confounder, then a random one."""
    sample, seed = imputer.baseline.sample, imputer.baseline.seed
    random = Random(seed, "information")
    rows = random.subset(len(sample), MAX_ROWS)
    treatment, outcome = (
        Predictability(target[rows], sample.x[rows], seed, ADDITIVE) for target in (sample.t, sample.y)
    )
    columns: list[tuple[str | None, torch.Tensor]] = [
        *imputer.confounders(accepted, rows).items(),
        (None, random.normal(IMPUTATIONS, len(rows))),
    ]
    return [
        Information(name, fmean(map(treatment.gain, draws)), fmean(map(outcome.gain, draws))) for name, draws in columns
    ]


def imputed_by_arm(imputer: ElicitedImputer, confounder: Confounder) -> list[torch.Tensor]:
    """Imputed values among the comparison rows, then among the treated."""
    t, random = imputer.baseline.sample.t, Random(imputer.baseline.seed, "by arm")
    arms = [(t == arm).nonzero()[:, 0] for arm in (0, 1)]
    rows = torch.cat([members[random.subset(len(members), ROWS_AN_ARM)] for members in arms])
    values = imputer.confounders([confounder], rows)[confounder.name]
    return [values[:, t[rows] == arm].flatten() for arm in (0, 1)]
