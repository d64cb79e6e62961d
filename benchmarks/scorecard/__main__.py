"""python -m benchmarks.scorecard [calibration] [power] [--designs A,B] [--runs N] [--first-seed N] [--workers N]"""

import argparse
from collections.abc import Iterator

import pandas as pd
from joblib import Parallel, delayed

from benchmarks.scorecard import measures, verdicts
from benchmarks.scorecard.designs import DESIGNS, Design
from benchmarks.tables import print_table

PARTS = {
    "calibration": (measures.calibration, verdicts.calibration_line),
    "power": (measures.power, verdicts.power_line),
}


def lines(
    part: str, designs: list[Design], runs: int | None, first_seed: int, workers: int
) -> Iterator[dict[str, str]]:
    measure, judge = PARTS[part]
    for design in designs:
        if part == "calibration" or (design.rows <= measures.POWER_ROWS and not design.twist):
            seeds = range(first_seed, first_seed + (runs or design.runs))
            found = Parallel(workers)(delayed(measure)(design, seed) for seed in seeds)
            yield {"Design": design.name, "Runs": str(len(seeds)), **judge(pd.DataFrame(found))}


def main() -> None:
    parser = argparse.ArgumentParser(description="Print the scorecard.")
    parser.add_argument("parts", nargs="*", metavar="calibration|power")
    parser.add_argument("--designs", default=",".join(DESIGNS))
    parser.add_argument("--runs", type=int, help="default: each design's own")
    parser.add_argument("--first-seed", type=int, default=0, help="develop on other seeds than the published ones")
    parser.add_argument("--workers", type=int, default=-1, help="default: one a core")
    options = parser.parse_args()
    designs = [DESIGNS[name] for name in options.designs.split(",")]
    for part in options.parts or PARTS:
        print_table(lines(part, designs, options.runs, options.first_seed, options.workers))


if __name__ == "__main__":
    main()
