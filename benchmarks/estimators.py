"""The networks' stacked trainer against fitting them one by one, and the time of the default comparison."""

import itertools
import sys
from dataclasses import replace
from functools import partial

from benchmarks.designs import STUDY, simulate
from benchmarks.timing import timed
from proci_engine.analysis.catalogue import example_file
from proci_engine.analysis.examples import describe_example
from proci_engine.confounders.baseline import fit_baseline
from proci_engine.confounders.comparison import compare_estimators
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.data.reading import read_table
from proci_engine.data.sample import Sample, prepare
from proci_engine.data.table import table_from_frame
from proci_engine.estimators.grids import GRIDS
from proci_engine.estimators.imbalance import Imbalance, calibrated_transport, mean_discrepancy, wasserstein
from proci_engine.estimators.networks import members_of
from proci_engine.estimators.problem import Problem
from proci_engine.estimators.registry import ESTIMATORS
from proci_engine.estimators.trainer import Member, train
from proci_engine.runtime.progress import Progress

PENALTIES = {"TARNet": None, "CFR-Wass": wasserstein, "CFR-MMD": mean_discrepancy, "ESCFR": calibrated_transport}


def jobs() -> Sample:
    return prepare(read_table(example_file("jobs", ".csv")), describe_example("jobs").study)


def race(label: str, problem: Problem, penalty: Imbalance | None) -> None:
    members, sizes = list(itertools.chain(*members_of(problem, penalty is not None))), problem.grid.batch_sizes

    def best_loss(stacks: list[list[Member]]) -> float:
        return min(
            float(train(problem, stack, size, penalty, Progress()).losses.min()) for size in sizes for stack in stacks
        )

    (loss, stacked), (alone, looped) = (
        timed(partial(best_loss, stacks)) for stacks in ([members], [[each] for each in members])
    )
    print(
        f"{label}, {len(members) * len(sizes)} networks: stacked {stacked:.1f} s, one by one {looped:.1f} s, "
        f"{looped / stacked:.1f}x; best validation loss {loss:.4f} and {alone:.4f}",
        flush=True,
    )


def stacking() -> None:
    """The paper's whole grid, for one epoch."""
    for label, penalty in PENALTIES.items():
        race(label, Problem.of(jobs(), 0, replace(GRIDS["paper"], epochs=1)), penalty)


def stopping() -> None:
    """The paper's whole grid to its early stops, on a table small enough to wait for the loop."""
    sample = prepare(table_from_frame(simulate("nonlinear", 300, 0).frame), STUDY)
    for label in ("TARNet", "CFR-Wass"):
        race(label, Problem.of(sample, 0, GRIDS["paper"]), PENALTIES[label])


def comparison() -> None:
    large = simulate("nonlinear", 100_000, 0)
    for label, sample in (("Jobs", jobs()), ("100,000 rows", prepare(table_from_frame(large.frame), STUDY))):
        imputer = ElicitedImputer(fit_baseline(sample, 0, Progress()))
        for using, accepted in (("covariates alone", []), ("without and with a confounder", [large.confounder])):
            fitting = compare_estimators(imputer, accepted, list(ESTIMATORS), Progress())
            seconds = {name: timed(partial(next, fitting))[1] for name in ("headline", *ESTIMATORS)}
            parts = ", ".join(f"{name} {each:.1f}" for name, each in seconds.items())
            print(f"{label}, {using}: {sum(seconds.values()):.1f} s ({parts})", flush=True)


if __name__ == "__main__":
    parts = {"stacking": stacking, "stopping": stopping, "comparison": comparison}
    for name in sys.argv[1:] or parts:
        parts[name]()
