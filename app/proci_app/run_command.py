"""`proci run`: from arguments to a study, and from a result to standard output."""

from argparse import Namespace

from proci_app.study_options import study_from
from proci_engine.data.reading import read_table
from proci_engine.llm.providers import choose_model


def run_command(arguments: Namespace) -> None:
    model = choose_model(arguments.model, arguments.base_url)
    table = read_table(arguments.file, arguments.sheet)
    study = study_from(arguments, table)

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
            score_texts=arguments.text is not None,
            seed=arguments.seed,
            progress=to_standard_error(),
        )
    except UnfinishedError as error:
        keep_unfinished(arguments, error.result)
        raise
    deliver(arguments, result)
