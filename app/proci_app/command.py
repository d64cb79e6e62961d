"""The `proci` command. Heavy imports wait until they are needed, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Sequence

from proci_app.gpi_options import generate_options, gpi_options
from proci_app.options import experiment_options, replay_options, run_options
from proci_engine.runtime.cluster import on_cluster
from proci_engine.runtime.errors import ProciError
from proci_engine.runtime.memory import explaining_memory


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="proci", description="Open the ProCI app, or run an analysis unattended.")
    parser.add_argument("--port", type=int, help="the port to listen on (default: 8501, or the next free one)")
    parser.add_argument(
        "--host", default="127.0.0.1", metavar="ADDRESS", help="share the app, as with 0.0.0.0; it then needs a token"
    )
    parser.add_argument(
        "--allow", action="append", default=[], metavar="MODEL|URL", help="a further model or server for a shared app"
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    commands = parser.add_subparsers(dest="command")
    run_options(
        commands.add_parser("run", help="analyse a table unattended", description="Analyse a table unattended.")
    )
    about = "adjust for a text or an image, or estimate a dose's curve"
    gpi_options(commands.add_parser("gpi", help=about, description=f"GenAI-Powered Inference: {about}."))
    generate_options(commands.add_parser("generate", help="write a text for each prompt in a table"))
    replay_options(commands.add_parser("replay", help="compute an analysis file's numbers again, with no model"))
    experiment_options(commands.add_parser("experiment", help="run one of the ProCI paper's experiments"))
    return parser


def _carry_out(arguments: argparse.Namespace) -> None:
    if arguments.command == "run":
        from proci_app.run_command import run_command

        run_command(arguments)
    elif arguments.command in ("gpi", "generate"):
        from proci_app.gpi_commands import generate_command, gpi_command

        (gpi_command if arguments.command == "gpi" else generate_command)(arguments)
    elif arguments.command == "replay":
        from proci_app.replay_command import replay_command

        replay_command(arguments)
    elif arguments.command == "experiment":
        from proci_app.experiment_command import experiment_command

        experiment_command(arguments)
    else:
        from proci_app.server import serve

        serve(arguments.host, arguments.port, not arguments.no_browser, arguments.allow)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
        with explaining_memory(), on_cluster(getattr(arguments, "dask", None)):
            _carry_out(arguments)
    except ProciError as error:
        print(f"proci: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("proci: stopped. The model's work so far is cached, so the same command resumes.", file=sys.stderr)
        return 130
    return 0
