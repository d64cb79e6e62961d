"""The examples' estimates, and Jobs with only its survey controls, where overlap is poor."""

import pandas as pd

from proci_engine import run
from proci_engine.analysis.catalogue import example_file
from proci_engine.analysis.examples import describe_example
from proci_engine.report.phrases import Phrases

EXPERIMENT_ROWS = 722  # the table lists the experiment's men first


def main() -> None:
    jobs, study = pd.read_csv(example_file("jobs", ".csv")), describe_example("jobs").study
    survey = jobs[(jobs["training"] == 1) | (jobs.index >= EXPERIMENT_ROWS)]
    results = {
        name: run(example_file(name, ".csv"), describe_example(name).study, rounds=0) for name in ("jobs", "nhefs")
    }
    for outcome in ("employed", "earnings_1978"):
        results[f"survey controls, {outcome}"] = run(survey, study.model_copy(update={"outcome": outcome}), rounds=0)
    for name, result in results.items():
        print(f"{name}: {result.measured.estimand} {Phrases(result.baseline.sample).estimate(result.measured)}")


if __name__ == "__main__":
    main()
