"""KCIT against causal-learn's KCI and RCIT."""

import warnings
from collections.abc import Iterator
from functools import partial
from statistics import median

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.speed.apart import apart
from benchmarks.timing import timed
from proci_engine.analysis.catalogue import example_fields, example_file

Arrays = tuple[NDArray[np.float64], ...]
NULL_RUNS, LARGE_ROWS = 60, 100_000


def p_value(test: str, y: NDArray[np.float64], t: NDArray[np.float64], z: NDArray[np.float64]) -> float:
    if test == "KCI":
        from causallearn.utils.KCI.KCI import KCI_CInd

        return float(KCI_CInd().compute_pvalue(y, t, z)[0])
    if test == "RCIT":
        from causallearn.utils.RCIT.RCIT import RCIT

        with warnings.catch_warnings(action="ignore"):
            return float(RCIT().compute_pvalue(y, t, z)[0])
    from proci_engine import kcit

    return kcit(y, t, z, test).p_value


def timed_tests(test: str, tables: list[Arrays]) -> tuple[list[float], float]:
    p_value(test, *(each[::8] for each in tables[0]))  # the first call pays for imports
    p_values, seconds = zip(*(timed(partial(p_value, test, *table)) for table in tables), strict=True)
    return list(p_values), median(seconds)


def true_null(seed: int) -> Arrays:
    from benchmarks.designs import COVARIATES, simulate

    drawn = simulate("nonlinear", LARGE_ROWS, 5000 + seed, pull=0)
    return drawn.untreated[:, None], drawn.frame[["t"]].to_numpy(), drawn.frame[list(COVARIATES)].to_numpy()


def lines() -> Iterator[dict[str, str]]:
    jobs, covariates = pd.read_csv(example_file("jobs", ".csv")), example_fields("jobs")["study"]["covariates"]
    real = tuple(jobs[names].to_numpy(float) for names in (["earnings_1978"], ["training"], covariates))
    for work, tests, tables in (
        ("Jobs", ("KCI", "exact", "auto"), [real] * 3),
        (f"{LARGE_ROWS:,} rows", ("RCIT", "auto"), list(map(true_null, range(NULL_RUNS)))),
    ):
        peer = None
        for test in tests:
            (p_values, seconds), peak = apart(timed_tests, test, tables)
            peer, alarms = peer or seconds, sum(p < 0.05 for p in p_values)
            accuracy = f"p = {p_values[0]:.6f}" if work == "Jobs" else f"{alarms} false alarms in {len(p_values)}"
            yield {
                "Work": work,
                "Test": test,
                "Time": f"{seconds:.3g} s",
                "Ratio": f"{peer / seconds:.1f}x",
                "Peak memory": f"{peak:.2f} GB",
                "Accuracy": accuracy,
            }
