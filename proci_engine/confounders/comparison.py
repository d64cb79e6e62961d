"""Each estimator, without and with the accepted confounders."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import torch

from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.confounders.imputer import IMPUTATIONS
from proci_engine.estimators.estimate import Estimate
from proci_engine.estimators.registry import ESTIMATORS, HEADLINE, HEADLINE_LABEL
from proci_engine.runtime.progress import Progress
from proci_engine.stats.features import standardise


@dataclass(frozen=True)
class Comparison:
    label: str
    measured: Estimate
    adjusted: Estimate | None


def compare_estimators(
    imputer: ElicitedImputer, accepted: Sequence[Confounder], names: Sequence[str], progress: Progress
) -> dict[str, Comparison]:
    """The headline is adjusted in closed form. The others are refitted with each imputation's columns and averaged."""
    baseline = imputer.baseline
    sample, population = baseline.sample, baseline.population
    adjusted = imputer.adjustment(accepted).estimate if accepted else None
    comparisons = {HEADLINE: Comparison(HEADLINE_LABEL, baseline.measured, adjusted)}
    imputed = imputer.confounders(accepted if names else [], torch.arange(len(sample), device=sample.t.device))
    for name in names:
        estimator = ESTIMATORS[name]
        progress.report(f"Fitting {estimator.label}")
        measured, refits = estimator.fit(sample, sample.x, population, baseline.seed), []
        for imputation in range(IMPUTATIONS if accepted else 0):
            progress.check()
            columns = [each.belief.distribution.codes(imputed[each.name][imputation]) for each in accepted]
            x = torch.cat([sample.x, standardise(torch.cat(columns, 1))], 1)
            refits.append(estimator.fit(sample, x, population, baseline.seed))
        comparisons[name] = Comparison(estimator.label, measured, _pooled(refits) if refits else None)
    return comparisons


def _pooled(estimates: Sequence[Estimate]) -> Estimate:
    effects = [each.row_effects for each in estimates if each.row_effects is not None]
    row_effects = torch.stack(effects).nanmean(0) if effects else None
    return replace(estimates[0], value=fmean(each.value for each in estimates), row_effects=row_effects)
