"""Nearest-neighbour matching on the propensity score, with replacement and a caliper."""

import torch

from proci_engine.data.sample import Sample
from proci_engine.estimators.problem import Fit, Problem
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.crossfit import FOLDS, make_folds
from proci_engine.stats.learners import LEARNERS
from proci_engine.stats.ridge import fit_index
from proci_engine.stats.task import Task

CALIPER = 0.2  # standard deviations of the log odds of treatment


def matching(problem: Problem, progress: Progress) -> Fit:
    return problem.each_imputation(_fit, progress)


def _fit(problem: Problem, sample: Sample, progress: Progress) -> Fit:
    """Averages are of the matched differences. A row's own effect comes from regressions on the matched pairs."""
    progress.check()
    known = problem.known
    score = sample.x @ fit_index(sample.x[known], sample.t[known], binary=True)
    score = (score / score[known].std().clamp(min=1e-12)).round(decimals=9)
    differences = torch.full_like(sample.y, torch.nan)
    rarer = int(sample.t[known].mean() <= 0.5)
    for arm in (0, 1):
        own, other = known & (sample.t == arm), known & (sample.t != arm)
        outcome, partner = _nearest(score[own], score[other], sample.y[other])
        close = (partner - score[own]).abs() <= CALIPER
        differences[own] = torch.where(close, (sample.y[own] - outcome) * (2 * arm - 1), torch.nan)
        if arm == rarer:
            paired = (own & differences.isfinite()) | (other & torch.isin(score, partner[close]))
    tasks = [Task(sample.x, sample.y, sample.binary, paired & (sample.t == arm)) for arm in (0, 1)]
    if min(int(task.usable.sum()) for task in tasks) < FOLDS:
        return Fit(differences, averaged=differences)
    folds = make_folds(paired * (1 + sample.t), None, Random(problem.seed, "matching"))
    untreated, treated = (LEARNERS["linear"](task, folds) for task in tasks)
    return Fit(treated - untreated, problem.error(torch.where(sample.t == 1, treated, untreated)), differences)


def _nearest(score: torch.Tensor, offered: torch.Tensor, outcomes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The outcome and score of each row's partner. Equal donors are averaged, so that row order cannot pick one."""
    distinct, group, counts = offered.unique(return_inverse=True, return_counts=True)
    means = torch.zeros_like(distinct).index_add(0, group, outcomes) / counts
    nearest = torch.searchsorted((distinct[1:] + distinct[:-1]) / 2, score)
    return means[nearest], distinct[nearest]
