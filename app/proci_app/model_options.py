"""From the options that `proci run` and `proci experiment` share, to models, keys and row settings."""

import io
import os
import sys
from argparse import Namespace

from pydantic import ValidationError

from proci_engine.confounders.rows.topics import MAX_BUDGET, MAX_COLUMNS, MIN_BUDGET, RowSettings
from proci_engine.llm.providers import choose_model
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.progress import Progress

RANGES = {
    "temperature": "--temperature must lie from 0 to 2",
    "budget": f"--row-budget must lie from {MIN_BUDGET} to {MAX_BUDGET:,}",
    "columns": f"--row-columns must lie from 1 to {MAX_COLUMNS}",
}


def row_settings(arguments: Namespace) -> RowSettings | None:
    """None if no option of the rows method was given."""
    given = {"temperature": arguments.temperature, "budget": arguments.row_budget, "columns": arguments.row_columns}
    if arguments.counterfactual_model or arguments.counterfactual_base_url:
        address = arguments.counterfactual_base_url or arguments.base_url
        given["counterfactual_model"] = choose_model(arguments.counterfactual_model, address)
    given = {name: value for name, value in given.items() if value is not None}
    try:
        return RowSettings(**given) if given else None
    except ValidationError as error:
        raise InputError(f"{RANGES[str(error.errors()[0]['loc'][0])]}. Change it, or leave it out.") from error


def api_keys(arguments: Namespace) -> tuple[str | None, str | None]:
    """For the model and for the counterfactual model. Each variable goes only to the address given for it."""
    return (
        os.environ.get("PROCI_API_KEY") if arguments.base_url else None,
        os.environ.get("PROCI_COUNTERFACTUAL_API_KEY") if arguments.counterfactual_base_url else None,
    )


def to_standard_error() -> Progress:
    return Progress(lambda message: print("".join(filter(str.isprintable, message)), file=sys.stderr, flush=True))


def show(text: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    print(text)
