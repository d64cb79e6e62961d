"""Does a confounder, given its true strengths, bring the estimate to the truth? And the two examples' estimates."""

import numpy as np

from benchmarks.designs import OUTCOMES, simulate
from proci_engine import run
from proci_engine.analysis.examples import describe_example, example_file
from proci_engine.confounders.adjustment import adjust
from proci_engine.report.phrases import Phrases

RUNS = 30
ROWS = 4000


def main() -> None:
    for name in ("jobs", "nhefs"):
        result = run(example_file(name, ".csv"), describe_example(name).study, rounds=0)
        print(f"{name}: {result.measured.estimand} {Phrases(result.baseline.sample).estimate(result.measured)}")
    print("outcome: truth, measured, adjusted, intervals that cover")
    for outcome in OUTCOMES:
        runs = []
        for seed in range(1000, 1000 + RUNS):
            simulation = simulate(outcome, ROWS, seed)
            baseline = simulation.baseline(seed)
            adjusted = adjust(baseline, [simulation.confounder]).estimate
            low, high = adjusted.interval
            runs.append((simulation.effect, baseline.measured.value, adjusted.value, low < simulation.effect < high))
        *means, covered = np.mean(runs, 0)
        print(f"{outcome}: {', '.join(f'{mean:.3f}' for mean in means)}, {covered * RUNS:.0f} of {RUNS}", flush=True)


if __name__ == "__main__":
    main()
