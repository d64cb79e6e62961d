"""`proci replay`: an analysis file's numbers, computed again."""

from argparse import Namespace

from proci_app.model_options import to_standard_error
from proci_app.output import check_destinations, deliver
from proci_engine.analysis.replaying import replay


def replay_command(arguments: Namespace) -> None:
    check_destinations(arguments)
    progress = to_standard_error()
    deliver(arguments, replay(arguments.file, estimators=arguments.estimators, grid=arguments.grid, progress=progress))
