"""`proci run`: from arguments to a study, and from a result to standard output."""

from argparse import Namespace
from pathlib import Path

from proci_engine.data.descriptions import parse_descriptions
from proci_engine.data.filters import parse_filter
from proci_engine.data.study import Study, Variable
from proci_engine.data.table import Table, read_table
from proci_engine.llm.providers import choose_model
from proci_engine.runtime.errors import InputError


def run_command(arguments: Namespace) -> None:
    model = choose_model(arguments.model, arguments.base_url)
    table = read_table(arguments.file)
    study = _study(arguments, table)

    # Imported late, so that a bad file is reported before torch has loaded.
    from proci_app.model_options import api_keys, row_settings, to_standard_error
    from proci_app.output import check_destinations, deliver, keep_unfinished
    from proci_engine.analysis.growth import UnfinishedError
    from proci_engine.analysis.unattended import run

    api_key, counterfactual_api_key = api_keys(arguments)
    check_destinations(arguments)
    try:
        result = run(
            table,
            study,
            rounds=arguments.rounds,
            method=arguments.method,
            rows=row_settings(arguments),
            send_rows=arguments.send_rows,
            model=model,
            api_key=api_key,
            counterfactual_api_key=counterfactual_api_key,
            estimators=arguments.estimators,
            grid=arguments.grid,
            drill=arguments.drill,
            seed=arguments.seed,
            progress=to_standard_error(),
        )
    except UnfinishedError as error:
        keep_unfinished(arguments, error.result)
        raise
    deliver(arguments, result)


def _study(arguments: Namespace, table: Table) -> Study:
    columns = list(table.frame.columns)
    covariates = arguments.covariates
    if covariates == ["all"]:
        covariates = [
            name for name in columns if name not in (arguments.treatment, arguments.outcome, arguments.cluster)
        ]
    categorical = arguments.categorical
    if strays := [name for name in categorical if name not in covariates]:
        raise InputError(f"'{strays[0]}' is in --categorical but not among the covariates. Check its spelling.")
    missing = tuple(arguments.missing)
    study = Study(
        introduction=arguments.introduction,
        treatment=arguments.treatment,
        outcome=arguments.outcome,
        covariates=tuple(covariates),
        cluster=arguments.cluster,
        treated=arguments.treated,
        control=arguments.control,
        event=arguments.event,
        estimand=arguments.estimand,
        filters=[parse_filter(rule, columns) for rule in arguments.where],
        variables={
            name: Variable(kind="category" if name in categorical else None, missing_codes=missing) for name in columns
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
