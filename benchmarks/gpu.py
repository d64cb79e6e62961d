"""python -m benchmarks.gpu DATA: the heaviest work, on whichever device ProCI picks. DATA holds twins/."""

import sys
from functools import partial
from pathlib import Path

from benchmarks.designs import COVARIATES, simulate
from benchmarks.gpi.designs import two_arms
from benchmarks.scorecard.designs import DESIGNS, generate
from benchmarks.timing import timed
from proci_engine import cmi, gpi, kcit
from proci_engine.confounders.baseline import fit_baseline
from proci_engine.confounders.comparison import compare_estimators
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.confounders.posterior import impute
from proci_engine.estimators.grids import GRIDS
from proci_engine.experiments.datasets import twins
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.versions import versions

NETWORKS = ("tarnet", "cfr-wass", "cfr-mmd", "escfr")


def statistics() -> None:
    large, arms = simulate("nonlinear", 100_000, 0, pull=0), two_arms(0, False)
    frame, z, baseline = large.frame, large.frame[list(COVARIATES)], large.baseline()
    work = {
        "Exact KCIT, 20,000 rows": partial(kcit, large.untreated[:20_000], frame["t"][:20_000], z[:20_000], "exact"),
        "Default KCIT, 100,000 rows": partial(kcit, large.untreated, frame["t"], z),
        "CMI, 100,000 rows": partial(cmi, frame["u"], frame["y"], z),
        "Posterior draws, 100,000 rows": partial(impute, baseline, [large.confounder], 5, baseline.sample.everyone),
        "Headline, 50,000 x 20": partial(fit_baseline, generate(DESIGNS["large"], 0).sample, 0, Progress()),
        "GPI effect": partial(gpi.estimate_effect, arms.r, arms.t, arms.y),
    }
    for label, compute in work.items():
        print(f"{label}: {timed(compute)[1]:.2f} s, and again {timed(compute)[1]:.2f} s", flush=True)


def networks(data: Path) -> None:
    imputer = ElicitedImputer(fit_baseline(twins(data).sample, 0, Progress()))
    for grid in ("quick", "paper"):
        fitting, seconds = compare_estimators(imputer, [], NETWORKS, Progress(), GRIDS[grid]), 0.0
        next(fitting)
        for _ in NETWORKS:
            (name, found), more = timed(partial(next, fitting))
            seconds += more
            print(f"Twins, {grid} grid, {name}: {found.measured.value:+.4f}, done after {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    print(versions())
    statistics()
    networks(Path(sys.argv[1]))
