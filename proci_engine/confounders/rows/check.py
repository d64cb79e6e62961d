"""Can the model predict outcomes at all? It is asked for real ones that were hidden from it, and scored."""

from dataclasses import dataclass

import torch

from proci_engine.confounders.rows.records import Records
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.crossfit import cross_fit, make_folds
from proci_engine.stats.features import standardise
from proci_engine.stats.learners import LEARNERS
from proci_engine.stats.task import Task

ROWS_AN_ARM = 2_000
TOLERATED_SHORTFALL = 0.05
REFERENCE = {name: LEARNERS[name] for name in ("linear", "splines")}


@dataclass(frozen=True)
class ImputerCheck:
    """A skill is the share of the squared error of each arm's base rates that a predictor removes."""

    skill: float
    reference_skill: float  # of a cross-fitted regression on the same rows
    rows: int

    @property
    def passed(self) -> bool:
        return self.skill >= max(self.reference_skill, 0) - TOLERATED_SHORTFALL


def check_imputer(records: Records, chances: torch.Tensor, seed: int) -> ImputerCheck:
    """The ranked probability score, which is Brier's for two grades, with the arms weighted equally.

    It punishes overconfidence as well as ignorance, and either would make the test reject for no reason.
    """
    sample, random = records.sample, Random(seed, "imputer check")
    rows = sample.from_each_arm(ROWS_AN_ARM, random)
    t, x = sample.t[rows], sample.x[rows]
    above = (records.grades[rows, None] > torch.arange(len(records.cuts), device=t.device)).double()
    features, folds = torch.cat([standardise(t[:, None]), x], 1), make_folds(t, None, random)
    tasks = (Task(features, column, True, torch.ones_like(t, dtype=torch.bool)) for column in above.T)
    regression = torch.stack([cross_fit(task, [folds], Progress(), REFERENCE).predictions for task in tasks], 1)
    base_rates = torch.stack([above[t == arm].mean(0) for arm in (0, 1)])[t.long()]

    def error(predicted: torch.Tensor) -> float:
        return sum(float((predicted - above)[t == arm].square().mean()) for arm in (0, 1))

    base = max(error(base_rates), 1e-12)
    return ImputerCheck(1 - error(1 - chances[rows].cumsum(1)[:, :-1]) / base, 1 - error(regression) / base, len(rows))
