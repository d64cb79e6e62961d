"""From the options that `proci run` and `proci gpi` share, to a study."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from proci_engine.data.descriptions import parse_descriptions
from proci_engine.data.filters import parse_filter
from proci_engine.data.study import Study, Variable
from proci_engine.data.table import Table
from proci_engine.runtime.errors import InputError


def _missing_in(column: str, codes: list[str], columns: list[str]) -> list[str]:
    """Those for every column, and those written as 'column=code' for this one."""
    others = tuple(f"{other}=" for other in columns if other != column)
    return [code.removeprefix(f"{column}=") for code in codes if not code.startswith(others)]


def study_from(arguments: Namespace, table: Table, image: str | None = None, taken: Iterable[str] = ()) -> Study:
    """`taken` are further columns that "all" covariates leaves out."""
    columns = list(table.frame.columns)
    covariates = arguments.covariates
    if covariates == ["all"]:
        roles = {arguments.treatment, arguments.outcome, arguments.cluster, arguments.text, image, *taken}
        covariates = [name for name in columns if name not in roles]
    categorical = arguments.categorical
    if strays := [name for name in categorical if name not in covariates]:
        raise InputError(f"'{strays[0]}' is in --categorical but not among the covariates. Check its spelling.")
    if strays := [name for name in arguments.numeric if name not in columns or name in categorical]:
        raise InputError(f"'{strays[0]}' is in --numeric, but is no column or is also in --categorical. Correct that.")
    kinds = dict.fromkeys(categorical, "category") | dict.fromkeys(arguments.numeric, "number")
    study = Study(
        introduction=arguments.introduction,
        treatment=arguments.treatment,
        outcome=arguments.outcome,
        covariates=tuple(covariates),
        cluster=arguments.cluster,
        text=arguments.text,
        image=image,
        treated=arguments.treated,
        control=arguments.control,
        event=arguments.event,
        estimand=arguments.estimand,
        filters=[parse_filter(rule, columns) for rule in arguments.where],
        variables={
            name: Variable(kind=kinds.get(name), missing_codes=_missing_in(name, arguments.missing, columns))
            for name in columns
        },
    )
    if arguments.descriptions is None:
        return study
    try:
        text = Path(arguments.descriptions).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {arguments.descriptions} ({error}). Give the path of a UTF-8 text file."
        ) from error
    descriptions, _ = parse_descriptions(text, columns)
    if not descriptions:
        raise InputError(f"No line of {arguments.descriptions} starts with a column's name. Write 'column: meaning'.")
    return study.described(descriptions)
