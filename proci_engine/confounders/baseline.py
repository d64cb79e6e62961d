"""What the measured covariates say. It is fitted once per study, and every adjustment starts from it."""

from dataclasses import dataclass, field

import torch

from proci_engine.confounders.bias import LOGISTIC_VARIANCE, VARIANCE_CAP, Rows
from proci_engine.data.sample import Sample
from proci_engine.estimators.doubly_robust import doubly_robust
from proci_engine.estimators.estimate import Estimate, Population
from proci_engine.estimators.gaps import allowing_for, weigh_gaps
from proci_engine.estimators.nuisance import Nuisance, fit_nuisance
from proci_engine.estimators.population import choose_population
from proci_engine.runtime.memo import Memo
from proci_engine.runtime.progress import Progress


@dataclass(frozen=True)
class Baseline:
    sample: Sample
    nuisance: Nuisance
    measured: Estimate
    seed: int
    memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)  # of what follows from it

    @property
    def population(self) -> Population:
        return self.measured.population

    @property
    def members(self) -> torch.Tensor:
        """A mask of the population's rows, less those for which others stand in."""
        return self.population.rows & self.population.known

    @property
    def relevance(self) -> torch.Tensor:
        """Weights that make the rows of both arms together resemble the population."""
        likeness = self.nuisance.propensity if self.population.estimand == "att" else self.population.rows
        return likeness * self.population.weights

    @property
    def residuals(self) -> torch.Tensor:
        return self.sample.y - self.nuisance.factual(self.sample.t)

    @property
    def unexplained_spread(self) -> float:
        """What covariates and treatment leave, on the scale of an outcome strength."""
        variance = LOGISTIC_VARIANCE if self.sample.binary else self.residuals[self.members].square().mean()
        return float(variance**0.5)

    def rows(self, positions: torch.Tensor) -> Rows:
        # On the log-odds scale a confounder adds to the logistic noise instead of taking from it.
        share = VARIANCE_CAP / (1 - VARIANCE_CAP) if self.sample.binary else VARIANCE_CAP
        return Rows(
            self.sample.t[positions],
            self.nuisance.propensity[positions],
            self.nuisance.counterfactual(self.sample.t)[positions],
            self.sample.binary,
            share * self.unexplained_spread**2,
        )


def fit_baseline(sample: Sample, seed: int, progress: Progress) -> Baseline:
    gaps = weigh_gaps(sample)
    nuisance = fit_nuisance(sample, seed, progress, known=gaps.known)
    population = allowing_for(gaps, sample, choose_population(sample.t, nuisance.propensity, sample.study.estimand))
    return Baseline(sample, nuisance, doubly_robust(sample, nuisance, population), seed)
