"""KCIT against causal-learn: agreement and speed on Jobs, then false alarms and power in simulation."""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.designs import COVARIATES, OUTCOMES, simulate
from proci_engine import kcit
from proci_engine.analysis.examples import describe_example, example_file
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.confounders.imputer import LEVEL


def timed(compute: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return compute(), time.perf_counter() - start


def speed() -> None:
    from causallearn.utils.KCI.KCI import KCI_CInd

    jobs = pd.read_csv(example_file("jobs", ".csv"))
    y, t, z = (
        jobs[list(names)].to_numpy(float)
        for names in (["earnings_1978"], ["training"], describe_example("jobs").study.covariates)
    )
    kcit(y[:800], t[:800], z[:800])  # the first call pays for imports
    (reference, _), peer_seconds = timed(lambda: KCI_CInd().compute_pvalue(y, t, z))
    print(f"causal-learn KCI: p = {reference:.7f}, {peer_seconds:.1f} s")
    for method in ("exact", "auto"):
        result, seconds = timed(lambda method=method: kcit(y, t, z, method))  # type: ignore[misc]
        print(f"{method}: p = {result.p_value:.7f}, {seconds:.3f} s, {peer_seconds / seconds:.1f}x")


def rejections(outcome: str, rows: int, runs: int, **design: float) -> float:
    simulations = (simulate(outcome, rows, seed, **design) for seed in range(1000, 1000 + runs))
    tests = (
        kcit(each.untreated, each.frame["t"], each.frame[list(COVARIATES)], seed=seed)
        for seed, each in enumerate(simulations)
    )
    return float(np.mean([test.p_value < LEVEL for test in tests]))


def calibration() -> None:
    print("outcome: false alarms at 600 rows, with few treated, at 4,000 rows; power at 600 rows")
    for outcome in OUTCOMES:
        rates = [
            rejections(outcome, 600, 500, pull=0),
            rejections(outcome, 600, 500, pull=0, treated_odds=-2.5),
            rejections(outcome, 4000, 200, pull=0),
            rejections(outcome, 600, 200),
        ]
        print(f"{outcome}: {', '.join(f'{rate:.1%}' for rate in rates)}", flush=True)


def review() -> None:
    print("outcome: false alarms with nothing undecided; power with the true confounder undecided")
    for outcome in OUTCOMES:
        rejected = []
        for seed in range(1000, 1040):
            simulation = simulate(outcome, 1000, seed)
            imputer = ElicitedImputer(simulation.baseline(seed))
            rejected.append([not imputer.test([], cards).passed for cards in ([], [simulation.confounder])])
        print(f"{outcome}: {', '.join(f'{rate:.1%}' for rate in np.mean(rejected, 0))}", flush=True)


if __name__ == "__main__":
    parts = {"speed": speed, "calibration": calibration, "review": review}
    for name in sys.argv[1:] or parts:
        parts[name]()
