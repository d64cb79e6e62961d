"""Each estimator, without and with the accepted confounders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.imputer import Imputer, imputed_features
from proci_engine.estimators.estimate import Estimate
from proci_engine.estimators.grids import GRIDS, Grid
from proci_engine.estimators.problem import Problem
from proci_engine.estimators.registry import ESTIMATORS, HEADLINE, HEADLINE_LABEL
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
    for done, name in enumerate(names):
        estimator = ESTIMATORS[name]
        progress.report(f"Fitting {estimator.label}", done / len(names))
        if name not in measured:
            measured[name] = estimator.fit(plain, progress).estimate(baseline.sample.t, baseline.population)
        adjusted = estimator.fit(wider, progress).estimate(baseline.sample.t, baseline.population) if wider else None
        yield name, Comparison(estimator.label, measured[name], adjusted)
