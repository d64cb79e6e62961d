"""S-learner: one regression of the outcome on treatment and covariates, read with treatment off and on."""

import torch

from proci_engine.data.sample import Sample
from proci_engine.estimators.nuisance import both_arms
from proci_engine.estimators.problem import Fit, Problem
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.crossfit import cross_fit, make_folds
from proci_engine.stats.learners import SMOOTH_LEARNERS


def s_learner(problem: Problem, progress: Progress) -> Fit:
    return problem.each_imputation(_fit, progress)


def _fit(problem: Problem, sample: Sample, progress: Progress) -> Fit:
    folds = make_folds(sample.t, sample.clusters, Random(problem.seed, "s-learner")).repeat(2)
    task = both_arms(sample, problem.known)
    untreated, treated = cross_fit(task, [folds], progress, SMOOTH_LEARNERS).predictions.view(2, -1)
    return Fit(treated - untreated, problem.error(torch.where(sample.t == 1, treated, untreated)))
