"""Nearest-neighbour matching on the propensity score, with replacement and a caliper."""

import torch

from proci_engine.data.sample import Sample
from proci_engine.estimators.problem import Fit, Problem, pooled
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.crossfit import FOLDS, make_folds
from proci_engine.stats.learners import LEARNERS, Task
from proci_engine.stats.ridge import fit_index

CALIPER = 0.2  # standard deviations of the log odds of treatment


def matching(problem: Problem, progress: Progress) -> Fit:
    return pooled([_fit(problem, sample, progress) for sample in problem.completed()])


def _fit(problem: Problem, sample: Sample, progress: Progress) -> Fit:
    """Averages are of the matched differences. A row's own effect is a regression of those on the covariates."""
    progress.check()
    known = problem.known
    score = sample.x @ fit_index(sample.x[known], sample.t[known], binary=True)
    score = (score / score[known].std().clamp(min=1e-12)).round(decimals=9)
    differences = torch.full_like(sample.y, torch.nan)
    for arm in (0, 1):
        own, other = known & (sample.t == arm), known & (sample.t != arm)
        outcome, distance = _nearest(score[own], score[other], sample.y[other])
        differences[own] = torch.where(distance <= CALIPER, (sample.y[own] - outcome) * (2 * arm - 1), torch.nan)
    matched = differences.isfinite()
    if matched.sum() < FOLDS:
        return Fit(differences, averaged=differences)
    folds = make_folds(matched.double(), None, Random(problem.seed, "matching"))
    return Fit(LEARNERS["linear"](Task(sample.x, differences, False, matched), folds), averaged=differences)


def _nearest(score: torch.Tensor, offered: torch.Tensor, outcomes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Donors with the same score are averaged, so that the order of rows cannot pick among them."""
    distinct, group, counts = offered.unique(return_inverse=True, return_counts=True)
    means = torch.zeros_like(distinct).index_add(0, group, outcomes) / counts
    nearest = torch.searchsorted((distinct[1:] + distinct[:-1]) / 2, score)
    return means[nearest], (distinct[nearest] - score).abs()
