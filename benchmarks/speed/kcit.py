"""KCIT against causal-learn's KCI and RCIT."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.speed.apart import apart
from benchmarks.timing import timed
from proci_engine.analysis.catalogue import example_fields, example_file

Arrays = tuple[NDArray[np.float64], ...]
NULL_RUNS, LARGE_ROWS = 50, 100_000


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


def timed_tests(test: str, table: Callable[[int], Arrays], runs: int) -> tuple[list[float], float]:
    p_value(test, *(each[::4] for each in table(0)))  # the first call pays for imports
    p_values, seconds = zip(*(timed(partial(p_value, test, *table(seed))) for seed in range(runs)), strict=True)
    return list(p_values), median(seconds)


def true_null(covariates: int, seed: int) -> Arrays:
    from benchmarks.scorecard.designs import DESIGNS, generate

    run = generate(replace(DESIGNS["large"], rows=LARGE_ROWS, covariates=covariates), seed)
    return run.untreated[:, None], run.sample.t[:, None].numpy(), run.sample.x.numpy()


def real(seed: int) -> Arrays:
    jobs, covariates = pd.read_csv(example_file("jobs", ".csv")), example_fields("jobs")["study"]["covariates"]
    return tuple(jobs[names].to_numpy(float) for names in (["earnings_1978"], ["training"], covariates))


def lines() -> Iterator[dict[str, str]]:
    for work, tests, table, runs in (
        ("Jobs", ("KCI", "exact", "auto"), real, 3),
        *((f"{LARGE_ROWS:,} x {width}", ("RCIT", "auto"), partial(true_null, width), NULL_RUNS) for width in (5, 20)),
    ):
        peer = None
        for test in tests:
            (p_values, seconds), peak = apart(timed_tests, test, table, runs)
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
