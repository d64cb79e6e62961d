"""The regressions behind the headline: who gets treated, and the outcome in each arm."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import torch

from proci_engine.data.sample import Sample
from proci_engine.estimators.balancing import balancing_chances
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.crossfit import FOLDS, cross_fit, make_folds
from proci_engine.stats.features import standardise
from proci_engine.stats.learners import LARGE_LEARNERS, LEARNERS
from proci_engine.stats.task import Learner, Task

SPLITS = 3
MIDDLING_ROWS = 2_000  # from here two splits are as steady
# Past this many rows the split no longer shows in the estimate, and the simpler learners, which the
# richer ones contain, have no variance left to save.
LARGE_ROWS = 20_000
LARGE_FOLDS = 3
ARM_LEARNERS = {name: LEARNERS[name] for name in ("linear", "interactions")}
HEADLINE_LEARNERS = ARM_LEARNERS | {"boosting": LEARNERS["boosting"]}
LEAST_RISK = 1e-4


@dataclass(frozen=True)
class Nuisance:
    propensity: torch.Tensor
    outcomes: torch.Tensor  # rows by arm: expected outcome without and with treatment
    learners: dict[str, dict[str, float]]
    balancing: torch.Tensor  # the chances of treatment that are inverted into weights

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
    large, known = len(sample) >= LARGE_ROWS, torch.ones_like(sample.t, dtype=torch.bool) if known is None else known
    strata = (2 * sample.t + sample.y if sample.binary else sample.t) + 4 * known
    dealt = [
        make_folds(strata, sample.clusters, Random(seed, "folds", split), LARGE_FOLDS if large else FOLDS)
        for split in range(1 if large else splits if len(sample) < MIDDLING_ROWS else min(splits, 2))
    ]
    weights: dict[str, dict[str, float]] = {}

    def fit(name: str, task: Task, offered: Mapping[str, Learner], copies: int = 1) -> torch.Tensor:
        if splits == SPLITS:  # a single split is a step of some larger work, which says so itself
            progress.report(f"Modelling {name}", len(weights) / 4)
        earned = like.learners.get(name, offered) if like else offered
        tried = {learner: offered[learner] for learner in earned if learner in offered} or offered
        found = cross_fit(task, [folds.repeat(copies) for folds in dealt], progress, tried)
        weights[name] = found.weights
        return found.predictions

    propensity = fit(
        "who gets treated", Task(sample.x, sample.t, True, known), LARGE_LEARNERS if large else HEADLINE_LEARNERS
    )
    # Most curves are the same in both arms, and a small arm cannot find them alone.
    shared = None if large else fit("the outcome", both_arms(sample, known), HEADLINE_LEARNERS, copies=2).view(2, -1)
    by_arm = [
        fit(
            f"the outcome {word} treatment",
            Task(sample.x, sample.y, sample.binary, known & (sample.t == arm)),
            LARGE_LEARNERS if shared is None else ARM_LEARNERS | {"both arms": _already_fitted(shared[arm])},
        )
        for arm, word in enumerate(("without", "with"))
    ]
    y = sample.y[known]
    bounds = (LEAST_RISK, 1 - LEAST_RISK) if sample.binary else (float(y.min()), float(y.max()))
    propensity, outcomes = propensity.clamp(LEAST_RISK, 1 - LEAST_RISK), torch.stack(by_arm, 1).clamp(*bounds)
    return Nuisance(propensity, outcomes, weights, balancing_chances(sample, known, propensity, outcomes.mean(1)))


def both_arms(sample: Sample, known: torch.Tensor) -> Task:
    """Every row without treatment, then every row with it. Only what really happened is learnt from."""
    arm = torch.cat([torch.zeros_like(sample.t), torch.ones_like(sample.t)])
    x = torch.cat([standardise(arm[:, None]), sample.x.repeat(2, 1)], 1)
    return Task(x, sample.y.repeat(2), sample.binary, known.repeat(2) & (sample.t.repeat(2) == arm))


def _already_fitted(predictions: torch.Tensor) -> Learner:
    return lambda task, folds: predictions


def weight_floor(t: torch.Tensor, arm: int) -> float:
    """The least chance of being in `arm` that may be inverted: 5 / (sqrt(n) ln n), or less for a rare arm."""
    return min(5 / (math.sqrt(len(t)) * math.log(len(t))), float((t == arm).double().mean()) / 5)
