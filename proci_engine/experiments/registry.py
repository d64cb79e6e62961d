"""Every experiment by name, and running one into a folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from proci_engine.experiments import answers, datasets, effects
from proci_engine.experiments.output import prepare_folder, write
from proci_engine.experiments.recovery import recovery
from proci_engine.experiments.setup import Findings, Setup
from proci_engine.runtime.errors import InputError

EXPERIMENTS: dict[str, Callable[[Setup], Findings]] = {
    "jobs": partial(effects.benchmark, load=datasets.jobs),
    "twins": partial(effects.benchmark, load=datasets.twins),
    "ihdp": effects.ihdp,
    "information": answers.information,
    "removal": effects.removal,
    "ablation": effects.ablation,
    "temperature": answers.temperature,
    "counterfactuals": answers.counterfactuals,
    "recovery": recovery,
}
WITHOUT_A_MODEL = ("jobs", "twins", "ihdp")


def run_experiment(name: str, setup: Setup, out: Path) -> str:
    """Write the tables and the figure, and return the summary as text."""
    if name not in EXPERIMENTS:
        raise InputError(f"There is no experiment '{name}'. Choose from: {', '.join(EXPERIMENTS)}.")
    if not setup.rounds and name not in WITHOUT_A_MODEL:
        raise InputError(f"The experiment '{name}' is about the model's confounders. Give it at least one round.")
    prepare_folder(out)  # before hours of work, not after
    return write(name, EXPERIMENTS[name](setup), setup, out)
