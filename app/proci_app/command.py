"""The `proci` command. Heavy imports wait until they are needed, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Sequence

from proci_engine.runtime.errors import ProciError


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="proci", description="Open the ProCI app, or run an analysis unattended.")
    parser.add_argument("--port", type=int, help="the port to listen on (default: 8501, or the next free one)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    run = parser.add_subparsers(dest="command").add_parser(
        "run", help="analyse a table unattended", description="Analyse a table, accepting every proposal."
    )
    add = run.add_argument
    add("file", metavar="FILE", help="a CSV, Excel, Parquet or Stata file")
    add("--treatment", required=True, metavar="COL", help="the column that says who was treated")
    add("--outcome", required=True, metavar="COL", help="a column of numbers, or one with two values")
    add("--covariates", required=True, metavar="A,B|all", help="columns measured before treatment")
    add("--treated", metavar="VALUE", help="the treated value, unless the column is 0/1, yes/no or true/false")
    add("--control", metavar="VALUE", help="the comparison value, if there are more than two")
    add("--event", metavar="VALUE", help="which value of a two-valued outcome to count, unless it is 1, yes or true")
    add("--categorical", default="", metavar="A,B", help="covariates whose numbers are codes, not amounts")
    add("--missing", default="", metavar="A,B", help="values that mean 'missing' in any column, as in --missing=-99")
    add("--estimand", choices=("ate", "att"), help="everyone, or the treated (default: ate, if overlap supports it)")
    add("--cluster", metavar="COL", help="rows that share this column's value are not independent")
    add("--introduction", default="", metavar="TEXT", help="who the rows are, where and when; the model reads this")
    add("--descriptions", metavar="FILE", help="a UTF-8 text file with lines of 'column: meaning'")
    add("--rounds", type=int, default=5, metavar="N", help="proposals to accept (default: 5); 0 loads no model")
    add("--method", choices=("elicited",), default="elicited", help="how confounders are imputed")
    add("--estimators", default="", metavar="A,B|all", help="s-learner, matching or all, beside the headline")
    add("--model", metavar="NAME", help="a Hub name, a folder, or a server's model name")
    add("--base-url", metavar="URL", help="an OpenAI-compatible server; its key is read from PROCI_API_KEY")
    add("--seed", type=int, default=0, metavar="N", help="fixes every random choice (default: 0)")
    add("--json", action="store_true", help="print one JSON object")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
        if arguments.command == "run":
            from proci_app.run_command import run_command

            run_command(arguments)
        else:
            from proci_app.server import serve

            serve(arguments.port, open_browser=not arguments.no_browser)
    except ProciError as error:
        print(f"proci: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("proci: stopped. The model's replies so far are cached, so the same command resumes.", file=sys.stderr)
        return 130
    return 0
