"""Each estimator, without and with the accepted confounders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.imputer import Imputer, imputed_features
from proci_engine.estimators.estimate import Estimate
from proci_engine.estimators.grids import GRIDS, Grid
from proci_engine.estimators.problem import Problem
from proci_engine.estimators.registry import ESTIMATORS, HEADLINE, HEADLINE_LABEL
from proci_engine.runtime.cluster import fit_each
from proci_engine.runtime.progress import Progress


@dataclass(frozen=True)
class Comparison:
    label: str
    measured: Estimate
    adjusted: Estimate | None


def compare_estimators(
    imputer: Imputer,
    accepted: Sequence[Confounder],
    names: Sequence[str],
    progress: Progress,
    grid: Grid = GRIDS["quick"],
    measured: dict[str, Estimate] | None = None,
) -> Iterator[tuple[str, Comparison]]:
    """The headline, then the others as each finishes. They are refitted with each imputation's columns and averaged.

    Estimates from the covariates alone are taken from `measured` where it has them, and added to it where not.
    """
    baseline, measured = imputer.baseline, {} if measured is None else measured
    yield HEADLINE, Comparison(HEADLINE_LABEL, baseline.measured, imputer.estimate(accepted) if accepted else None)
    if not names:
        return
    plain = Problem.of(baseline.sample, baseline.seed, grid, baseline.population.known)
    wider = replace(plain, imputed=imputed_features(imputer, accepted)) if accepted else None
    calls = [
        partial(ESTIMATORS[name].fit, problem, progress)
        for name in names
        for problem in (None if name in measured else plain, wider)
        if problem
    ]
    found = (fit.estimate(baseline.sample.t, baseline.population) for fit in fit_each(calls))
    for done, name in enumerate(names):
        progress.report(f"Fitting {ESTIMATORS[name].label}", done / len(names))
        if name not in measured:
            measured[name] = next(found)
        yield name, Comparison(ESTIMATORS[name].label, measured[name], next(found) if wider else None)
