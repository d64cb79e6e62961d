"""The headline estimate against DoubleML with default LightGBM, on large tables."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from statistics import fmean

import numpy as np
import pandas as pd

from benchmarks.speed.apart import apart
from benchmarks.timing import timed

ROWS, COVARIATES, RUNS = 100_000, 20, 3
DESIGNS = ("plain", "large", "binary-curved", "zeros")


def ours(frame: pd.DataFrame, cluster: str | None = None) -> float:
    from proci_engine import Study, run

    covariates = tuple(frame.filter(regex=r"^x\d"))
    study = Study(treatment="t", outcome="y", covariates=covariates, cluster=cluster, estimand="ate")
    return run(frame, study, rounds=0).measured.value


def theirs(frame: pd.DataFrame, threads: int = 2) -> float:
    from doubleml import DoubleMLData, DoubleMLIRM
    from lightgbm import LGBMClassifier, LGBMRegressor

    x = pd.get_dummies(frame.filter(regex=r"^x\d"), dtype=float)
    data = DoubleMLData(x.join(frame[["t", "y"]]), "y", "t", list(x), force_all_x_finite="allow-nan")
    outcome = (LGBMClassifier if frame["y"].nunique() == 2 else LGBMRegressor)(verbose=-1, n_jobs=threads)
    with warnings.catch_warnings(action="ignore"):
        return float(DoubleMLIRM(data, outcome, LGBMClassifier(verbose=-1, n_jobs=threads)).fit().coef[0])


def timed_estimates(name: str, frames: list[pd.DataFrame]) -> tuple[list[float], float]:
    estimate = ours if name == "ProCI" else theirs
    estimate(frames[0].head(2000))  # the first call pays for imports
    estimates, seconds = zip(*(timed(partial(estimate, frame)) for frame in frames), strict=True)
    return list(estimates), fmean(seconds)


def root_mean_square(errors: list[float]) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def lines() -> Iterator[dict[str, str]]:
    from benchmarks.scorecard import designs

    for design in DESIGNS:
        large = replace(designs.DESIGNS[design], rows=ROWS, covariates=COVARIATES)
        runs = [designs.generate(large, seed) for seed in range(RUNS)]
        line, seconds = {f"Design, at {ROWS:,} x {COVARIATES}": design}, {}
        for name in ("ProCI", "DoubleML"):
            (estimates, seconds[name]), peak = apart(timed_estimates, name, [run.sample.table.frame for run in runs])
            error = root_mean_square([each - run.effects.mean() for each, run in zip(estimates, runs, strict=True)])
            line[f"{name}: time, peak, error"] = f"{seconds[name]:.1f} s, {peak:.2f} GB, {error:.4f}"
        yield line | {"Ratio": f"{seconds['DoubleML'] / seconds['ProCI']:.1f}x"}
