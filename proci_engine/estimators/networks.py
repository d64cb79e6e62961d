"""TARNet, and the three estimators that add to it a penalty on imbalance."""

import itertools
from functools import partial

import torch

from proci_engine.estimators.imbalance import Imbalance
from proci_engine.estimators.problem import Fit, Problem
from proci_engine.estimators.stack import Stack
from proci_engine.estimators.trainer import Member, outcome_scale, train
from proci_engine.runtime.cluster import fit_each
from proci_engine.runtime.progress import Progress

ROWS_AT_ONCE = 10_000


def members_of(problem: Problem, balanced: bool) -> list[list[Member]]:
    """Settings by runs. With imputed columns, each run has an imputation of its own."""
    grid = problem.grid
    settings = itertools.product(grid.learning_rates, grid.balance_weights if balanced else (0.0,))
    return [[Member(*setting, run) for run in range(max(grid.seeds, problem.imputations))] for setting in settings]


def network(problem: Problem, progress: Progress, imbalance: Imbalance | None = None) -> Fit:
    """The setting with the least mean validation loss, averaged over its runs."""
    settings, candidates = members_of(problem, imbalance is not None), []
    members, sizes = list(itertools.chain(*settings)), problem.grid.batch_sizes
    stacks = [partial(train, problem, members, size, imbalance, progress) for size in sizes]  # sizes share no tensor
    for size, trained in zip(sizes, fit_each(stacks), strict=True):
        losses = trained.losses.view(len(settings), -1).mean(1)
        best = int(losses.argmin())
        weights = trained.weights.unflatten(0, (len(settings), -1))[best]
        candidates.append((float(losses[best]), size, settings[best][0], weights))
    _, size, member, weights = min(candidates, key=lambda candidate: candidate[0])

    outcomes = outcomes_by_member(problem, weights)
    for arm in (0, 1):  # stopping early leaves the heads too close, which would shrink the average effect
        own = problem.known & (problem.sample.t == arm)
        outcomes[:, arm] += (problem.sample.y[own] - outcomes[:, arm, own]).mean(1, keepdim=True)
    by_seed, (untreated, treated) = outcomes[:, 1] - outcomes[:, 0], outcomes.mean(0)
    setting = f"learning rate {member.learning_rate:g}, batches of {size}"
    return Fit(
        by_seed.mean(0),
        problem.error(torch.where(problem.sample.t == 1, treated, untreated)),
        by_seed=by_seed,
        setting=setting + (f", balance weight {member.balance_weight:g}" if imbalance else ""),
    )


def outcomes_by_member(problem: Problem, weights: torch.Tensor) -> torch.Tensor:
    """Members by arm by rows."""
    return torch.cat([_outcomes(problem, weights, rows) for rows in problem.sample.everyone.split(ROWS_AT_ONCE)], 2)


def _outcomes(problem: Problem, weights: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    x = problem.features(rows).float()[torch.arange(len(weights), device=rows.device) % problem.imputations]
    stack, (centre, spread) = Stack.of(weights, x.shape[2]), outcome_scale(problem)
    predicted = torch.stack([stack.outcome(x, arm) for arm in (0, 1)], 1).double()
    return predicted.sigmoid() if problem.sample.binary else centre + spread * predicted
