"""The doubly robust learner (Kennedy 2023): a regression of each row's doubly robust score on the covariates."""

import torch

from proci_engine.data.sample import Sample
from proci_engine.estimators.nuisance import Nuisance, fit_nuisance, weight_floor
from proci_engine.estimators.population import without_counterparts
from proci_engine.estimators.problem import Fit, Problem, pooled
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random, derive_seed
from proci_engine.stats.crossfit import FOLDS, cross_fit, make_folds
from proci_engine.stats.features import standardise
from proci_engine.stats.learners import SMOOTH_LEARNERS
from proci_engine.stats.task import Task


def dr_learner(problem: Problem, progress: Progress) -> Fit:
    """Each imputation tries the learners that the one before it kept, so they go in turn."""
    fits, nuisance = [], None
    for number in range(problem.imputations):
        sample, seed = problem.completed(number), derive_seed(problem.seed, "dr-learner", number)
        nuisance = fit_nuisance(sample, seed, progress, splits=1, like=nuisance, known=problem.known)
        effects = _effects(sample, nuisance, problem.known, seed, progress)
        fits.append(Fit(effects, problem.error(nuisance.factual(sample.t))))
    return pooled(fits)


def _effects(sample: Sample, nuisance: Nuisance, known: torch.Tensor, seed: int, progress: Progress) -> torch.Tensor:
    """The scores are noisy, so the regression is shrunk towards the outcome models' own effect, not towards zero."""
    t, modelled = sample.t, nuisance.outcomes.diff()[:, 0]
    chances = [(1 - nuisance.propensity, 0), (nuisance.propensity, 1)]
    untreated, treated = (chance.clamp(min=weight_floor(t[known], arm)) for chance, arm in chances)
    correction = (t / treated - (1 - t) / untreated) * (sample.y - nuisance.factual(t))
    never, always = without_counterparts(t[known], nuisance.propensity)
    usable = known & ~never & ~always  # elsewhere a score says nothing about the effect
    if usable.sum() < 2 * FOLDS:
        return modelled
    task = Task(torch.cat([standardise(modelled[:, None]), sample.x], 1), correction, False, usable)
    folds = make_folds(usable * (1 + t), sample.clusters, Random(seed, "scores"))
    return modelled + cross_fit(task, [folds], progress, SMOOTH_LEARNERS).predictions
