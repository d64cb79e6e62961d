"""The headline with imputed columns among the covariates, pooled over the imputations."""

from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.estimators.doubly_robust import doubly_robust
from proci_engine.estimators.estimate import Estimate
from proci_engine.estimators.nuisance import Nuisance, fit_nuisance
from proci_engine.estimators.population import TOLERATED_SHARE, without_counterparts
from proci_engine.runtime.cluster import fit_each
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import derive_seed
from proci_engine.stats.intervals import rubin_margin


@dataclass(frozen=True)
class Refit:
    baseline: Baseline
    nuisances: list[Nuisance]  # one an imputation

    def estimate(self, among: torch.Tensor | None = None) -> Estimate:
        """For the same population as the measured estimate, so that the two can be compared."""
        sample, population = self.baseline.sample, self.baseline.population
        found = [doubly_robust(sample, each, population, among) for each in self.nuisances]
        values = [each.value for each in found]
        value, half_width = fmean(values), rubin_margin(values, [each.interval[1] - each.value for each in found])
        risks = [each.risks for each in found if each.risks]
        return replace(
            found[0],
            value=value,
            low=value - half_width,
            high=value + half_width,
            row_effects=torch.stack([each.outcomes.diff()[:, 0] for each in self.nuisances]).mean(0),
            risks=(fmean(pair[0] for pair in risks), fmean(pair[1] for pair in risks)) if risks else None,
            note=self._overlap_note(),
        )

    def _overlap_note(self) -> str:
        t, population = self.baseline.sample.t, self.baseline.population

        def lone_share(nuisance: Nuisance) -> float:
            never, always = without_counterparts(t, nuisance.propensity)
            return float((always if population.estimand == "att" else never | always)[population.rows].double().mean())

        share = fmean(map(lone_share, self.nuisances))
        if share <= lone_share(self.baseline.nuisance) + TOLERATED_SHARE:
            return ""
        return (
            f"The imputed values all but give away the treatment: {share:.0%} of {population.description} now have "
            "almost no counterparts in the other arm. The adjusted estimate is extrapolation."
            " Its interval is too narrow."
        )


def refit(baseline: Baseline, columns: torch.Tensor, progress: Progress) -> Refit:
    """`columns` is imputations by rows by features."""
    sample, like, known, seed = baseline.sample, baseline.nuisance, baseline.population.known, baseline.seed

    def fit(number: int, imputed: torch.Tensor) -> Nuisance:
        progress.report("Refitting the estimate with the imputed columns", number / len(columns))
        wider = replace(sample, x=torch.cat([sample.x, imputed], 1))
        return fit_nuisance(wider, derive_seed(seed, "refit", number), progress, splits=1, like=like, known=known)

    return Refit(baseline, list(fit_each([partial(fit, *each) for each in enumerate(columns)])))
