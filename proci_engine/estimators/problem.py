"""What every estimator beside the headline is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

import torch

from proci_engine.data.sample import Sample
from proci_engine.estimators.estimate import Estimate, Population
from proci_engine.estimators.grids import GRIDS, Grid
from proci_engine.runtime.cluster import fit_each
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.crossfit import make_folds

VALIDATION_TENTHS = 3


@dataclass(frozen=True)
class Problem:
    sample: Sample
    known: torch.Tensor  # the rows whose treatment and outcome may be read; all rows get an effect
    validation: torch.Tensor  # the known rows on which a network is judged rather than trained
    seed: int
    grid: Grid = GRIDS["quick"]
    imputed: torch.Tensor | None = None  # imputations by rows by further features
    unseen_by: torch.Tensor | None = None  # for each row, the run that may neither train nor be judged on it

    @classmethod
    def of(cls, sample: Sample, seed: int, grid: Grid = GRIDS["quick"], known: torch.Tensor | None = None) -> "Problem":
        known = torch.ones_like(sample.t, dtype=torch.bool) if known is None else known
        strata = (2 * sample.t + sample.y if sample.binary else sample.t) + 4 * known
        tenths = make_folds(strata, sample.clusters, Random(seed, "validation"), 10)
        # Rows are dealt in turn, so these tenths reach even an arm of five clusters, and never take all of it.
        validation = (tenths * VALIDATION_TENTHS) % 10 < VALIDATION_TENTHS
        return cls(sample, known, validation & known, seed, grid)

    @property
    def imputations(self) -> int:
        return 1 if self.imputed is None else len(self.imputed)

    def features(self, rows: torch.Tensor) -> torch.Tensor:
        """Imputations by the given rows by features."""
        measured = self.sample.x[rows].expand(self.imputations, -1, -1)
        return measured if self.imputed is None else torch.cat([measured, self.imputed[:, rows]], 2)

    def completed(self, imputation: int) -> Sample:
        """The sample with that imputation's columns among its covariates."""
        if self.imputed is None:
            return self.sample
        return replace(self.sample, x=torch.cat([self.sample.x, self.imputed[imputation]], 1))

    def each_imputation(self, fit: Callable[["Problem", Sample, Progress], "Fit"], progress: Progress) -> "Fit":
        def one(imputation: int) -> Fit:
            return fit(self, self.completed(imputation), progress)

        return pooled(list(fit_each([partial(one, imputation) for imputation in range(self.imputations)])))

    def error(self, factual: torch.Tensor) -> float:
        """The mean squared error of predicted outcomes in the validation rows, with the arms weighted equally."""
        squares, t = (factual - self.sample.y)[self.validation].square(), self.sample.t[self.validation]
        return fmean(float(squares[t == arm].mean()) for arm in (0, 1))


@dataclass(frozen=True)
class Fit:
    effects: torch.Tensor  # one a row
    validation_error: float | None = None  # None if it could not predict outcomes
    averaged: torch.Tensor | None = None  # what to average instead of the effects; NaN leaves a row out
    by_seed: torch.Tensor | None = None  # seeds by rows
    setting: str = ""

    def estimate(self, t: torch.Tensor, population: Population) -> Estimate:
        values = self.effects if self.averaged is None else self.averaged
        left_out = int(values[population.rows & population.known].isnan().sum())
        return Estimate(
            float(values[population.rows].nanmean()),
            population,
            "none" if self.by_seed is None else "seed spread",
            row_effects=self.effects,
            note=f"Propensity matching left out {left_out:,} rows with no close match." if left_out else "",
            ate=float(values.nanmean()),
            att=float(values[t == 1].nanmean()),
            by_seed=() if self.by_seed is None else tuple(self.by_seed[:, population.rows].mean(1).tolist()),
            setting=self.setting,
        )


Fitter = Callable[[Problem, Progress], Fit]


def pooled(fits: list[Fit]) -> Fit:
    """The mean over imputations."""
    errors = [each.validation_error for each in fits if each.validation_error is not None]
    averaged = [each.averaged for each in fits if each.averaged is not None]
    return Fit(
        torch.stack([each.effects for each in fits]).mean(0),
        fmean(errors) if errors else None,
        torch.stack(averaged).nanmean(0) if averaged else None,
    )
