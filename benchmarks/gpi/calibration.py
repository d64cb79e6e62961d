"""Bias and coverage on simulated representations.

python -m benchmarks.gpi.calibration [effects] [curves] [pairs] [--runs N] [--first-seed N] [--workers N]
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.gpi import designs
from benchmarks.scorecard.verdicts import MISSED, holds
from benchmarks.tables import print_table
from proci_engine.gpi.arrays import estimate_curve, estimate_effect, estimate_pairs
from proci_engine.gpi.curve import Curve
from proci_engine.gpi.pairs import Ranking
from proci_engine.runtime.device import to_numpy

Run = dict[str, float]
MOST_MISSES = 0.08


def effect(recorded: bool, twist: str, seed: int) -> Run:
    drawn = designs.two_arms(seed, recorded, twist)
    found = estimate_effect(drawn.r, drawn.t, drawn.y, "treatment" if recorded else "confounder", cluster=drawn.cluster)
    return {"error": found.estimate - 1, "margin": found.high - found.estimate}


def judged_curve(found: Curve, truth: Callable[[designs.Array], designs.Array]) -> Run:
    errors = np.abs(to_numpy(found.means) - truth(to_numpy(found.doses)))
    return {
        "error": found.estimate - float(np.diff(truth(np.array(found.step)))[0]),
        "margin": found.margin,
        "Points within their intervals": float((errors < to_numpy(found.margins)).mean()),
        "Curves within their band": float((errors < to_numpy(found.band)).all()),
    }


def curve(role: str, seed: int) -> Run:
    drawn = designs.dose(seed, role == "treatment", width=designs.WIDTH if role else 1)
    if role:
        found = estimate_curve(drawn.r, drawn.t, drawn.y, "treatment" if role == "treatment" else "confounder")
    else:
        found = estimate_curve(None, drawn.t, drawn.y, covariates=drawn.latent[:, :6])
    return judged_curve(found, designs.true_curve)


def judged_ranking(found: Ranking) -> Run:
    values, margins = to_numpy(found.adjusted.values), to_numpy(found.adjusted.margins)
    by_dropout = [each.low < truth < each.high for each, truth in zip(found.dropout, designs.PLANTED, strict=True)]
    return {
        "error": values[-1] - designs.PLANTED[-1],
        "margin": margins[-1],
        "Categories within their intervals": float((np.abs(values - designs.PLANTED) < margins).mean()),
        "Within their dropout intervals": float(np.mean(by_dropout)),
        "Whole ranking right": float((np.diff(values) > 0).all()),
        "By categories alone": float((np.diff(to_numpy(found.plain["Categories alone"].values)) > 0).all()),
    }


def pairs(seed: int) -> Run:
    random = np.random.default_rng(seed)
    latent = random.normal(size=(300, 3 + designs.IDLE))
    category = designs.planted_categories(latent[:, 0], random)
    r = designs.represented(np.column_stack([latent, 2 * np.eye(len(designs.PLANTED))[category]]), random)
    strengths = designs.PLANTED[category] + latent[:, 0] + 0.3 * random.normal(size=300)
    return judged_ranking(estimate_pairs(r, category, *designs.choices(strengths, 4_000, random)))


PARTS: dict[str, dict[str, tuple[Callable[[int], Run], int]]] = {
    "effects": {
        "Confounder": (partial(effect, False, ""), 200),
        "Treatment in R": (partial(effect, True, ""), 200),
        "Confounder, clusters": (partial(effect, False, "clusters"), 200),
        "Treatment in R, clusters": (partial(effect, True, "clusters"), 200),
        "Confounder, oblique": (partial(effect, False, "oblique"), 100),
        "Confounder, curved": (partial(effect, False, "curved"), 100),
    },
    "curves": {
        "Plain table": (partial(curve, ""), 200),
        "Confounder": (partial(curve, "confounder"), 100),
        "Dose in R": (partial(curve, "treatment"), 100),
    },
    "pairs": {"300 items, 4,000 choices": (pairs, 40)},
}


def line(runs: pd.DataFrame) -> dict[str, str]:
    missed = runs["error"].abs() > runs["margin"]
    return {
        "Runs": str(len(runs)),
        "Bias": f"{runs['error'].mean():+.3f}",
        "Spread": f"{runs['error'].std():.3f}",
        "Half-width": f"{runs['margin'].mean():.2f}",
        "Coverage": f"{1 - missed.mean():.1%}" + MISSED * (not holds(missed, MOST_MISSES)),
        **{str(name): f"{column.mean():.0%}" for name, column in runs.drop(columns=["error", "margin"]).items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS))
    parser.add_argument("--runs", type=int, help="default: each design's own")
    parser.add_argument("--first-seed", type=int, default=0, help="develop on other seeds than the published ones")
    parser.add_argument("--workers", type=int, default=-1)
    options = parser.parse_args()

    def measured(run: Callable[[int], Run], runs: int) -> dict[str, str]:
        seeds = range(options.first_seed, options.first_seed + (options.runs or runs))
        return line(pd.DataFrame(Parallel(options.workers)(map(delayed(run), seeds))))

    for part in options.parts or PARTS:
        print_table({"Design": name, **measured(*design)} for name, design in PARTS[part].items())


if __name__ == "__main__":
    main()
