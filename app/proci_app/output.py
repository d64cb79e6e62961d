"""What `proci run`, `proci gpi` and `proci replay` print and save."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from proci_app.model_options import show
from proci_engine.analysis.result import Result
from proci_engine.data.suffixes import ANALYSIS
from proci_engine.report.gpi_outputs import gpi_text
from proci_engine.report.saving import AnyResult, format_for, json_text, save
from proci_engine.report.summary import as_text
from proci_engine.runtime.errors import InputError


def check_destinations(arguments: Namespace) -> None:
    for path in arguments.save if isinstance(arguments.save, list) else [arguments.save]:
        if path.exists() and Path(arguments.file).exists() and path.samefile(arguments.file):
            raise InputError(f"--save would replace the input, {path}. Choose another name.")
        format_for(path, arguments.overwrite)


def deliver(arguments: Namespace, result: AnyResult) -> None:
    """Printed first, so that a file that cannot be written does not cost the answer."""
    result = _titled(result, arguments)
    show(json_text(result) if arguments.json else as_text(result) if isinstance(result, Result) else gpi_text(result))
    for path in dict.fromkeys(arguments.save):
        save(result, path, arguments.overwrite)
        print(f"Saved {path}", file=sys.stderr)


def keep_unfinished(arguments: Namespace, result: Result) -> None:
    """Under a name of its own, so that no script takes it for the finished analysis."""
    for path in arguments.save:
        if path.suffix.lower() == f".{ANALYSIS}":
            save(_titled(result, arguments), unfinished := path.with_suffix(f".unfinished.{ANALYSIS}"), overwrite=True)
            print(f"Saved the rounds so far as {unfinished}", file=sys.stderr)


def _titled(result: AnyResult, arguments: Namespace) -> AnyResult:
    return replace(result, analysis=result.analysis.but(title=result.analysis.title or Path(arguments.file).stem))
