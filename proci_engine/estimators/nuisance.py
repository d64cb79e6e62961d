"""The three regressions behind the headline: who gets treated, and the outcome in each arm."""

import math
from dataclasses import dataclass

import torch

from proci_engine.data.sample import Sample
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.crossfit import FOLDS, CrossFit, cross_fit, make_folds
from proci_engine.stats.learners import LEARNERS, Task

SPLITS = 3
# Past this many rows the split no longer shows in the estimate, and the simpler learners, which the
# richer ones contain, have no variance left to save.
LARGE_ROWS = 20_000
LARGE_FOLDS = 3
LARGE_LEARNERS = {name: LEARNERS[name] for name in ("interactions", "boosting")}
LEAST_RISK = 1e-4


@dataclass(frozen=True)
class Nuisance:
    propensity: torch.Tensor
    outcomes: torch.Tensor  # rows by arm: expected outcome without and with treatment
    learners: dict[str, dict[str, float]]

    def factual(self, t: torch.Tensor) -> torch.Tensor:
        return torch.where(t == 1, self.outcomes[:, 1], self.outcomes[:, 0])

    def counterfactual(self, t: torch.Tensor) -> torch.Tensor:
        return self.factual(1 - t)


def fit_nuisance(
    sample: Sample,
    seed: int,
    progress: Progress,
    splits: int = SPLITS,
    like: Nuisance | None = None,
    known: torch.Tensor | None = None,
) -> Nuisance:
    """Learn from the `known` rows, by default all. With `like`, try only the learners that earned a weight there."""
    strata = 2 * sample.t + sample.y if sample.binary else sample.t
    count, folds, learners = (splits, FOLDS, LEARNERS) if len(sample) < LARGE_ROWS else (1, LARGE_FOLDS, LARGE_LEARNERS)
    dealt = [make_folds(strata, sample.clusters, Random(seed, "folds", split), folds) for split in range(count)]
    known = torch.ones_like(sample.t, dtype=torch.bool) if known is None else known
    tasks = {
        "who gets treated": Task(sample.x, sample.t, True, known),
        "the outcome without treatment": Task(sample.x, sample.y, sample.binary, known & (sample.t == 0)),
        "the outcome with treatment": Task(sample.x, sample.y, sample.binary, known & (sample.t == 1)),
    }
    fits: dict[str, CrossFit] = {}
    for name, task in tasks.items():
        if splits == SPLITS:  # a single split is a step of some larger work, which says so itself
            progress.report(f"Modelling {name}", len(fits) / len(tasks))
        earned = {learner: LEARNERS[learner] for learner in (like.learners[name] if like else learners)}
        fits[name] = cross_fit(task, dealt, progress, earned)
    propensity, *by_arm = (fit.predictions for fit in fits.values())
    y = sample.y[known]
    bounds = (LEAST_RISK, 1 - LEAST_RISK) if sample.binary else (float(y.min()), float(y.max()))
    return Nuisance(
        propensity.clamp(LEAST_RISK, 1 - LEAST_RISK),
        torch.stack(by_arm, 1).clamp(*bounds),
        {name: fit.weights for name, fit in fits.items()},
    )


def weight_floor(t: torch.Tensor, arm: int) -> float:
    """The least chance of being in `arm` that may be inverted: 5 / (sqrt(n) ln n), or less for a rare arm."""
    return min(5 / (math.sqrt(len(t)) * math.log(len(t))), float((t == arm).double().mean()) / 5)
