"""The effect of a yes/no treatment, with a text or image as a confounder or as the bearer of that treatment."""

import math
from dataclasses import dataclass, replace

import torch

from proci_engine.confounders.baseline import Baseline, fit_baseline
from proci_engine.data.covariates import Feature
from proci_engine.data.sample import Sample
from proci_engine.estimators.doubly_robust import arm_weights, doubly_robust
from proci_engine.estimators.population import NoOverlapError, supported_estimands
from proci_engine.gpi.deconfounder import Deconfounder, Role
from proci_engine.gpi.doubt import leak_variance, learning_variance, rebalanced
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.progress import Progress

FEATURE_NAMES = ("deconfounder", "effect modifier")
INSEPARABLE = (
    "The treatment cannot be told apart from the rest of the content: whatever bears on the outcome all but "
    "determines it, so the arms have no comparable rows. Bring cases that are alike but for the treatment."
)


@dataclass(frozen=True)
class Effect:
    baseline: Baseline  # the usual fit, with the deconfounder among the covariates
    deconfounder: Deconfounder
    role: Role

    @property
    def estimate(self) -> float:
        return self.baseline.measured.value

    @property
    def low(self) -> float:
        return self.baseline.measured.interval[0]

    @property
    def high(self) -> float:
        return self.baseline.measured.interval[1]

    @property
    def residuals(self) -> torch.Tensor:
        return self.baseline.residuals

    @property
    def separable(self) -> bool:
        """Whether nearly every row has counterparts in the other arm that are alike in what bears on the outcome."""
        supported = supported_estimands(self.baseline.sample.t, self.baseline.nuisance.propensity)
        return supported[0] == "ate" and not self.deconfounder.entangled

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*self.baseline.population.warnings, *self.deconfounder.warnings)


def with_deconfounder(sample: Sample, found: Deconfounder) -> Sample:
    """The text or image column becomes a covariate, whose features are the deconfounder's."""
    study = sample.study
    column = str(study.text or study.image)
    features = [Feature(column, name) for name in FEATURE_NAMES[: found.features.shape[1]]]
    study = study.model_copy(update={"covariates": (column, *study.covariates)})
    return replace(
        sample, study=study, x=torch.cat([found.features, sample.x], 1), features=(*features, *sample.features)
    )


def fit_effect(sample: Sample, found: Deconfounder, role: Role, seed: int, progress: Progress) -> Effect:
    """Outcome heads and the propensity are cross-fitted anew, on values of the deconfounder that were all held out."""
    try:
        baseline = fit_baseline(with_deconfounder(sample, found), seed, progress)
    except NoOverlapError as error:
        raise InputError(INSEPARABLE + " Or leave out a covariate that records it." * bool(sample.features)) from error
    wider, nuisance, population = baseline.sample, baseline.nuisance, baseline.population
    weights = arm_weights(wider, nuisance, population)
    weights, target = weights / weights.sum(0), population.rows * population.weights
    finer = torch.cat([rebalanced(found, arm[None], target / target.sum(), arm > 0) for arm in weights.T]).T
    variance = leak_variance(found, weights.diff()[:, 0]) + learning_variance(found, finer.diff()[:, 0])
    doubt = math.hypot(population.unresolved_bias, float(sample.y.std()) * variance**0.5)
    if found.entangled:  # all of it could be confounding
        doubt = math.hypot(doubt, baseline.measured.value)
    measured = doubly_robust(wider, nuisance, replace(population, unresolved_bias=doubt), weights=finer)
    return Effect(replace(baseline, measured=measured), found, role)
