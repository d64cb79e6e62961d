"""Every experiment by name, and running one into a folder."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from proci_engine.analysis.unattended import announced
from proci_engine.experiments import answers, datasets, effects
from proci_engine.experiments.output import prepare_folder, write
from proci_engine.experiments.recovery import recovery
from proci_engine.experiments.setup import Findings, Setup
from proci_engine.runtime.errors import InputError


@dataclass(frozen=True)
class Experiment:
    run: Callable[[Setup], Findings]
    loops: int  # at most this many loops' worth of questions about rows, in each run of the model
    data: Callable[[Path, int], datasets.Dataset] = datasets.jobs


EXPERIMENTS = {
    "jobs": Experiment(partial(effects.benchmark, load=datasets.jobs), 2),
    "twins": Experiment(partial(effects.benchmark, load=datasets.twins), 2, datasets.twins),
    "ihdp": Experiment(effects.ihdp, 0),
    "information": Experiment(answers.information, 2),
    "removal": Experiment(effects.removal, 7),
    "ablation": Experiment(effects.ablation, 2),
    "temperature": Experiment(answers.temperature, len(answers.TEMPERATURES)),
    "counterfactuals": Experiment(answers.counterfactuals, 1, datasets.twins),
    "recovery": Experiment(recovery, 0),
}
WITHOUT_A_MODEL = ("jobs", "twins", "ihdp")


def run_experiment(name: str, setup: Setup, out: Path) -> str:
    """Write the tables and the figure, and return the summary as text."""
    if name not in EXPERIMENTS:
        raise InputError(f"There is no experiment '{name}'. Choose from: {', '.join(EXPERIMENTS)}.")
    if not setup.rounds and name not in WITHOUT_A_MODEL:
        raise InputError(f"The experiment '{name}' is about the model's confounders. Give it at least one round.")
    prepare_folder(out)  # before hours of work, not after
    experiment = EXPERIMENTS[name]
    if setup.rounds and name != "ihdp":
        setup.notes.append(
            f"Model: {setup.model.identity}. Round limit: {setup.rounds}. Runs of it: {setup.model_runs}."
        )
    if setup.rounds and experiment.loops:
        dataset = experiment.data(setup.data, setup.seed)
        analysis, times = setup.row_analysis(dataset.study, setup.seed), experiment.loops * setup.model_runs
        announced(analysis, dataset.sample, setup.send_rows, setup.progress, times)
        setup.notes.append(
            f"Row budget {setup.rows.budget_for(setup.model):,}, with up to {setup.rows.columns_for(setup.model)} "
            f"covariates shown. Counterfactuals by {analysis.judge.identity}."
        )
    return write(name, experiment.run(setup), setup, out)
