"""The headline's error beside DoubleML's, on the scorecard's designs that have no hidden confounder."""

from collections.abc import Iterator

from joblib import Parallel, delayed, parallel_config

from benchmarks.scorecard.designs import DESIGNS, Design, generate
from benchmarks.speed.headline import ours, root_mean_square, theirs

RUNS = 20


def both_errors(design: Design, seed: int) -> tuple[float, float]:
    run = generate(design, seed)
    frame, truth = run.sample.table.frame, float(run.effects.mean())
    return ours(frame, run.sample.study.cluster) - truth, theirs(frame, threads=1) - truth


def lines() -> Iterator[dict[str, str]]:
    for design in (each for each in DESIGNS.values() if each.twist != "hidden"):
        with parallel_config("loky", inner_max_num_threads=1):
            errors = Parallel(2)(delayed(both_errors)(design, seed) for seed in range(RUNS))
        mine, peer = (root_mean_square(list(each)) for each in zip(*errors, strict=True))
        yield {"Design": design.name, "ProCI": f"{mine:.4f}", "DoubleML": f"{peer:.4f}", "Ratio": f"{mine / peer:.2f}"}
