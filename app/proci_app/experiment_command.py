"""`proci experiment`: from arguments to a setup."""

from argparse import Namespace
from pathlib import Path

from proci_app.model_options import api_keys, row_settings, show, to_standard_error
from proci_engine.analysis.record import MAX_PROPOSALS
from proci_engine.analysis.unattended import models_with
from proci_engine.confounders.rows.topics import RowSettings
from proci_engine.estimators.grids import grid_named
from proci_engine.estimators.registry import estimator_names
from proci_engine.experiments.registry import run_experiment
from proci_engine.experiments.setup import Setup
from proci_engine.llm.providers import choose_model
from proci_engine.runtime.errors import InputError


def experiment_command(arguments: Namespace) -> None:
    runs = arguments.repeats if arguments.model_runs is None else arguments.model_runs
    if not 1 <= runs <= arguments.repeats:
        raise InputError("Give at least one repeat, and from one model run to as many as there are repeats.")
    if not 0 <= arguments.rounds <= MAX_PROPOSALS:
        raise InputError(f"There cannot be {arguments.rounds} rounds. Choose from 0 to {MAX_PROPOSALS}.")
    model, rows = choose_model(arguments.model, arguments.base_url), row_settings(arguments) or RowSettings()
    setup = Setup(
        data=Path(arguments.data).expanduser(),
        model=model,
        models=models_with(model, rows, *api_keys(arguments)),
        rows=rows,
        send_rows=arguments.send_rows,
        rounds=arguments.rounds,
        repeats=arguments.repeats,
        model_runs=runs,
        estimators=estimator_names(arguments.estimators),
        grid=grid_named(arguments.grid),
        seed=arguments.seed,
        progress=to_standard_error(),
    )
    show(run_experiment(arguments.name, setup, Path(arguments.out).expanduser()))
    setup.progress.report(f"The tables and the figure are in {arguments.out}.")
