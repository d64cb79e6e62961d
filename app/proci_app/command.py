"""The `proci` command. Heavy imports wait until they are needed, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from proci_engine.runtime.errors import ProciError

# Spelled out here because their registries import torch.
ESTIMATORS = "s-learner, matching, dr-learner, tarnet, cfr-wass, cfr-mmd, escfr"
EXPERIMENTS = "jobs, twins, ihdp, information, removal, ablation, temperature, counterfactuals, recovery"


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="proci", description="Open the ProCI app, or run an analysis unattended.")
    parser.add_argument("--port", type=int, help="the port to listen on (default: 8501, or the next free one)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    commands = parser.add_subparsers(dest="command")
    _run_options(
        commands.add_parser("run", help="analyse a table unattended", description="Analyse a table unattended.")
    )
    about = "adjust for a text or an image, or estimate a dose's curve"
    _gpi_options(commands.add_parser("gpi", help=about, description=f"GenAI-Powered Inference: {about}."))
    _generate_options(commands.add_parser("generate", help="write a text for each prompt in a table"))
    _replay_options(commands.add_parser("replay", help="compute an analysis file's numbers again, with no model"))
    _experiment_options(commands.add_parser("experiment", help="run one of the ProCI paper's experiments"))
    return parser


def _listed(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _study_options(parser: argparse.ArgumentParser, needs_covariates: bool) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a CSV, Excel, Parquet or Stata file")
    add("--treatment", required=True, metavar="COL", help="the column that says who was treated")
    add("--outcome", required=True, metavar="COL", help="a column of numbers, or one with two values")
    add(
        "--covariates",
        required=needs_covariates,
        default="",
        type=_listed,
        metavar="A,B|all",
        help="columns measured before treatment",
    )
    add(
        "--treated", metavar="VALUE", help="the treated value, or a threshold like '>=10'; not needed for 0/1 or yes/no"
    )
    add("--control", metavar="VALUE", help="the comparison value or threshold, if there are more than two values")
    add("--event", metavar="VALUE", help="the outcome's value to count, or a threshold like '<2500'")
    add(
        "--where", action="append", default=[], metavar="RULE", help="keep rows like 'age>=18', 'site=a,b' or 'site!=c'"
    )
    add(
        "--categorical", default="", type=_listed, metavar="A,B", help="covariates whose numbers are codes, not amounts"
    )
    add(
        "--missing",
        default="",
        type=_listed,
        metavar="A,B",
        help="values that mean 'missing' in any column, as in --missing=-99",
    )
    add(
        "--estimand",
        choices=("ate", "att", "overlap"),
        help="everyone, the treated, or those who could be in either arm (default: the first that the data support)",
    )
    add("--cluster", metavar="COL", help="rows that share this column's value are not independent")
    add("--introduction", default="", metavar="TEXT", help="who the rows are, where and when; the model reads this")
    add("--descriptions", metavar="FILE", help="a UTF-8 text file with lines of 'column: meaning'")


def _run_options(parser: argparse.ArgumentParser) -> None:
    _study_options(parser, needs_covariates=True)
    add = parser.add_argument
    add(
        "--text",
        metavar="COL",
        help="score each confounder from this column of text, instead of assuming its strengths",
    )
    add("--method", choices=("elicited", "rows"), default="elicited", help="ask about each confounder, or each row")
    add(
        "--drill",
        default="",
        type=_listed,
        metavar="A,B|auto",
        help="covariates to hide, to test the model on this table",
    )
    _output_options(parser)
    _shared_options(parser, "to fit beside the headline")


def _gpi_options(parser: argparse.ArgumentParser) -> None:
    _study_options(parser, needs_covariates=False)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--text", metavar="COL", help="a column of text")
    add("--images", metavar="COL", help="a column of image names")
    add = parser.add_argument
    add(
        "--image-files",
        nargs="+",
        default=[],
        metavar="PATH",
        help="zips, folders or files (default: those beside FILE)",
    )
    add(
        "--role",
        choices=("confounder", "treatment"),
        help="it came before the treatment, or the treatment is part of it",
    )
    add(
        "--candidates",
        default="",
        type=_listed,
        metavar="A,B",
        help="suspected confounders to check the residuals against",
    )
    add("--seed", type=int, default=0, metavar="N", help="fixes every random choice (default: 0)")
    _output_options(parser)
    add = parser.add_argument_group(
        "paired comparisons, in which the columns above describe the first item"
    ).add_argument
    add("--versus", metavar="COL", help="the second item's text or image")
    add("--versus-treatment", metavar="COL", help="its category")
    add("--versus-covariates", default="", type=_listed, metavar="A,B", help="its covariates, in the same order")
    add("--first-wins", metavar="VALUE", help="the outcome's value when the first item wins (default: first)")
    add("--second-wins", metavar="VALUE", help="and when the second does (default: second)")
    add("--tie", metavar="VALUE", help="and when neither does (default: tie, draw or equal)")
    add = parser.add_argument_group("the representation and the deconfounder").add_argument
    add("--model", metavar="NAME", help="a Hub name or a folder: a causal language model, or an autoencoder")
    add("--pooling", choices=("both", "last", "mean"), help="the last token's state, the mean state, or both (default)")
    add("--max-tokens", type=int, metavar="N", help="how much of a text is read (default: 512)")
    add("--prompts", metavar="COL", help="the prompts from which `proci generate` wrote the texts")
    add("--image-size", type=int, metavar="N", help="pixels a side (default: the images' own, from 32 to 128)")
    add("--folds", type=int, metavar="K", help="of the deconfounder (default: 10)")
    add("--trials", type=int, metavar="N", help="tune the deconfounder with this many Optuna trials")


def _generate_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a table with a column of prompts")
    add("--prompts", required=True, metavar="COL", help="that column")
    add("--save", required=True, type=Path, metavar="FILE", help="the table with the texts added, as .csv or .parquet")
    add("--overwrite", action="store_true", help="let --save replace a file that exists")
    add("--model", metavar="NAME", help="a Hub name or a folder")
    add("--max-tokens", type=int, default=200, metavar="N", help="the longest text (default: 200)")


def _replay_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an analysis file, saved by the app or with --save NAME.proci")
    _output_options(parser)
    _estimator_options(parser, "to fit beside the headline")


def _output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--json", action="store_true", help="print one JSON object")
    kinds = "the report (.html), the analysis file (.proci), the table (.csv, .parquet) or the numbers (.json)"
    add("--save", action="append", default=[], type=Path, metavar="FILE", help=f"write {kinds}; may be repeated")
    add("--overwrite", action="store_true", help="let --save replace files that exist")


def _estimator_options(parser: argparse.ArgumentParser, estimators_are: str) -> None:
    add = parser.add_argument
    add("--estimators", default="", type=_listed, metavar="A,B|all", help=f"{estimators_are}: {ESTIMATORS}")
    add("--grid", choices=("quick", "paper"), default="quick", help="the settings that the networks choose among")


def _experiment_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help=EXPERIMENTS)
    add("--data", required=True, metavar="FOLDER", help="holds jobs/, twins/ and ihdp/; see docs/experiments.md")
    add("--out", default="experiments", metavar="FOLDER", help="for the tables and the figure (default: experiments)")
    add("--repeats", type=int, default=5, metavar="N", help="random splits (default: 5)")
    add("--model-runs", type=int, metavar="N", help="runs of the model that the repeats share (default: one each)")
    _shared_options(parser, "to fit in place of the experiment's own")


def _shared_options(parser: argparse.ArgumentParser, estimators_are: str) -> None:
    add = parser.add_argument
    add(
        "--rounds", type=int, default=5, metavar="N", help="the most proposals to accept (default: 5); 0 loads no model"
    )
    _estimator_options(parser, estimators_are)
    add("--model", metavar="NAME", help="a Hub name, a folder, or a server's model name")
    add("--base-url", metavar="URL", help="an OpenAI-compatible server; its key is read from PROCI_API_KEY")
    add("--seed", type=int, default=0, metavar="N", help="fixes every random choice (default: 0)")
    add = parser.add_argument_group("the rows method").add_argument
    add("--send-rows", action="store_true", help="agree that rows may go to a server on another machine")
    add(
        "--row-budget",
        type=int,
        metavar="N",
        help="rows asked for each question (default: 120 local, 1000 on a server)",
    )
    add("--row-columns", type=int, metavar="N", help="covariates shown in a row (default: 8 local, 50 on a server)")
    add("--temperature", type=float, metavar="T", help="of the names and of each row's answer (default: 0.7)")
    add("--counterfactual-model", metavar="NAME", help="another model for the counterfactuals and their check")
    add(
        "--counterfactual-base-url",
        metavar="URL",
        help="its server (default: --base-url); its key is read from PROCI_COUNTERFACTUAL_API_KEY",
    )


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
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

            serve(arguments.port, open_browser=not arguments.no_browser)
    except ProciError as error:
        print(f"proci: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("proci: stopped. The model's work so far is cached, so the same command resumes.", file=sys.stderr)
        return 130
    return 0
