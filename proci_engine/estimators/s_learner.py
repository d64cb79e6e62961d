"""S-learner: one regression of the outcome on treatment and covariates, read with treatment off and on."""

import torch

from proci_engine.data.sample import Sample
from proci_engine.estimators.problem import Fit, Problem, pooled
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.crossfit import cross_fit, make_folds
from proci_engine.stats.features import standardise
from proci_engine.stats.learners import SMOOTH_LEARNERS, Task


def s_learner(problem: Problem, progress: Progress) -> Fit:
    return pooled([_fit(problem, sample, progress) for sample in problem.completed()])


def _fit(problem: Problem, sample: Sample, progress: Progress) -> Fit:
    rows, x = len(sample), sample.x
    # Each row appears twice, under its own treatment and under the other. Only the first is learnt from.
    treatment = standardise(torch.cat([sample.t, 1 - sample.t])[:, None])
    factual = torch.cat([problem.known, torch.zeros_like(problem.known)])
    task = Task(torch.cat([treatment, x.repeat(2, 1)], 1), sample.y.repeat(2), sample.binary, factual)
    folds = make_folds(sample.t, sample.clusters, Random(problem.seed, "s-learner")).repeat(2)
    own, other = cross_fit(task, [folds], progress, SMOOTH_LEARNERS).predictions.split(rows)
    return Fit((own - other) * (2 * sample.t - 1), problem.error(own))
