"""The options of `proci run`, `replay` and `experiment`."""

import argparse
from pathlib import Path

# Spelled out here because their registries import torch.
ESTIMATORS = "s-learner, matching, dr-learner, tarnet, cfr-wass, cfr-mmd, escfr"
EXPERIMENTS = "jobs, twins, ihdp, information, removal, ablation, temperature, counterfactuals, recovery"


def listed(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def study_options(parser: argparse.ArgumentParser, needs_covariates: bool) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a CSV, Excel, Parquet, Stata, SPSS or SAS file")
    add("--sheet", metavar="NAME", help="of an Excel workbook (default: the largest)")
    add("--treatment", required=True, metavar="COL", help="the column that says who was treated")
    add("--outcome", required=True, metavar="COL", help="a column of numbers, or one with two values")
    add(
        "--covariates",
        required=needs_covariates,
        default="",
        type=listed,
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
    add("--categorical", default="", type=listed, metavar="A,B", help="covariates whose numbers are codes, not amounts")
    add("--numeric", default="", type=listed, metavar="A,B", help="labelled columns whose codes are amounts")
    add(
        "--missing",
        default="",
        type=listed,
        metavar="A,B",
        help="values that mean 'missing', in any column or in one: --missing=-99,income=0",
    )
    add(
        "--estimand",
        choices=("ate", "att", "overlap"),
        help="everyone, the treated, or those who could be in either arm (default: the first that the data support)",
    )
    add("--cluster", metavar="COL", help="rows that share this column's value are not independent")
    add("--introduction", default="", metavar="TEXT", help="who the rows are, where and when; the model reads this")
    add("--descriptions", metavar="FILE", help="a UTF-8 text file with lines of 'column: meaning'")


def run_options(parser: argparse.ArgumentParser) -> None:
    study_options(parser, needs_covariates=True)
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
        type=listed,
        metavar="A,B|auto",
        help="covariates to hide, to test the model on this table",
    )
    output_options(parser)
    _shared_options(parser, "to fit beside the headline")


def replay_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an analysis file, saved by the app or with --save NAME.proci")
    output_options(parser)
    _estimator_options(parser, "to fit beside the headline")


def output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--json", action="store_true", help="print one JSON object")
    kinds = "the report (.html), the analysis file (.proci), the table (.csv, .parquet) or the numbers (.json)"
    add("--save", action="append", default=[], type=Path, metavar="FILE", help=f"write {kinds}; may be repeated")
    add("--overwrite", action="store_true", help="let --save replace files that exist")


def dask_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dask", metavar="ADDRESS", help="spread the fits over this scheduler, like tcp://host:8786")


def _estimator_options(parser: argparse.ArgumentParser, estimators_are: str) -> None:
    dask_option(parser)
    add = parser.add_argument
    add("--estimators", default="", type=listed, metavar="A,B|all", help=f"{estimators_are}: {ESTIMATORS}")
    add("--grid", choices=("quick", "paper"), default="quick", help="the settings that the networks choose among")


def experiment_options(parser: argparse.ArgumentParser) -> None:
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
