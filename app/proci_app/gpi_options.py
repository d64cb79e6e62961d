"""The options of `proci gpi` and `proci generate`."""

import argparse
from pathlib import Path

from proci_app.options import dask_option, listed, output_options, study_options


def gpi_options(parser: argparse.ArgumentParser) -> None:
    study_options(parser, needs_covariates=False)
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
        type=listed,
        metavar="A,B",
        help="suspected confounders to check the residuals against",
    )
    add("--seed", type=int, default=0, metavar="N", help="fixes every random choice (default: 0)")
    output_options(parser)
    dask_option(parser)
    add = parser.add_argument_group(
        "paired comparisons, in which the columns above describe the first item"
    ).add_argument
    add("--versus", metavar="COL", help="the second item's text or image")
    add("--versus-treatment", metavar="COL", help="its category")
    add("--versus-covariates", default="", type=listed, metavar="A,B", help="its covariates, in the same order")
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


def generate_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a table with a column of prompts")
    add("--sheet", metavar="NAME", help="of an Excel workbook (default: the largest)")
    add("--prompts", required=True, metavar="COL", help="that column")
    add("--save", required=True, type=Path, metavar="FILE", help="the table with the texts added, as .csv or .parquet")
    add("--overwrite", action="store_true", help="let --save replace a file that exists")
    add("--model", metavar="NAME", help="a Hub name or a folder")
    add("--max-tokens", type=int, default=200, metavar="N", help="the longest text (default: 200)")
