"""The headline estimate against DoubleML with default LightGBM. Needs `pip install ".[benchmark]"`."""

from functools import partial

import numpy as np
import pandas as pd
from doubleml import DoubleMLData, DoubleMLIRM
from lightgbm import LGBMClassifier, LGBMRegressor

from benchmarks.designs import COVARIATES, STUDY, simulate
from benchmarks.timing import timed
from proci_engine import run

NOISE = [f"noise{i}" for i in range(15)]


def ours(frame: pd.DataFrame) -> float:
    return run(frame, STUDY.model_copy(update={"covariates": (*COVARIATES, *NOISE)}), rounds=0).measured.value


def theirs(frame: pd.DataFrame) -> float:
    data = DoubleMLData(frame, "y", "t", [*COVARIATES, *NOISE])
    return float(DoubleMLIRM(data, LGBMRegressor(verbose=-1), LGBMClassifier(verbose=-1)).fit().coef[0])


def table(rows: int, seed: int) -> pd.DataFrame:
    noise = np.random.default_rng(seed + 1).normal(size=(len(NOISE), rows))
    return simulate("nonlinear", rows, seed, pull=0).frame.assign(**dict(zip(NOISE, noise, strict=True)))


def main() -> None:
    for estimator in (ours, theirs):
        estimator(table(500, 0))  # the first call pays for imports
    for rows, runs in ((3_000, 8), (100_000, 2)):
        frames = [table(rows, 2000 + 2 * seed) for seed in range(runs)]
        for name, estimator in (("ProCI", ours), ("DoubleML", theirs)):
            estimates, seconds = np.array([timed(partial(estimator, frame)) for frame in frames]).T
            error = np.sqrt(np.mean((estimates - 1) ** 2))
            print(f"{rows:,} x 20, {name}: {seconds.mean():.1f} s, root mean squared error {error:.3f}", flush=True)


if __name__ == "__main__":
    main()
