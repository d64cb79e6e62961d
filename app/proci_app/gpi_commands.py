"""`proci gpi` and `proci generate`: from arguments to settings, and from a result to standard output."""

import sys
from argparse import Namespace
from pathlib import Path

from pydantic import ValidationError

from proci_app.model_options import to_standard_error
from proci_app.output import check_destinations, deliver
from proci_app.study_options import study_from
from proci_engine.analysis.gpi_runs import run_gpi
from proci_engine.data.reading import read_table
from proci_engine.gpi.contests import Pairing
from proci_engine.gpi.representations.images import LARGEST_SIDE, SIDE_STEP, SMALLEST_SIDE
from proci_engine.gpi.representations.texts import TEXT_MODEL
from proci_engine.gpi.settings import MOST_FOLDS, MOST_TRIALS, TOKEN_RANGE, Settings
from proci_engine.gpi.sources import FINISHED, with_written_texts
from proci_engine.report.export import spreadsheet_csv
from proci_engine.report.saving import write_file
from proci_engine.runtime.errors import InputError

RANGES = {
    "max_tokens": "--max-tokens must lie from {} to {:,}".format(*TOKEN_RANGE),
    "image_size": f"--image-size must be a multiple of {SIDE_STEP} from {SMALLEST_SIDE} to {LARGEST_SIDE}",
    "folds": f"--folds must lie from 2 to {MOST_FOLDS}",
    "trials": f"--trials must lie from 0 to {MOST_TRIALS}",
}


def gpi_command(arguments: Namespace) -> None:
    settings, table = _settings(arguments), read_table(arguments.file, arguments.sheet)
    study = study_from(arguments, table, arguments.images, settings.columns)
    check_destinations(arguments)
    images = arguments.image_files or (_images_beside(Path(arguments.file)) if arguments.images else [])
    deliver(
        arguments, run_gpi(table, study, settings, images=images, seed=arguments.seed, progress=to_standard_error())
    )


def _settings(arguments: Namespace) -> Settings:
    pairing = Pairing(
        content=arguments.versus,
        treatment=arguments.versus_treatment,
        covariates=arguments.versus_covariates,
        first_wins=arguments.first_wins,
        second_wins=arguments.second_wins,
        tie=arguments.tie,
    )
    paired = pairing != Pairing()
    if (arguments.text or arguments.images) and not (arguments.role or paired):
        raise InputError(
            "Say what the text or image is. Add --role confounder if it came before a separate treatment, "
            "or --role treatment if the treatment is a feature of it."
        )
    names = ("role", "candidates", "model", "pooling", "max_tokens", "prompts", "image_size", "folds", "trials")
    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    try:
        return Settings(pairing=pairing if paired else None, **given)
    except ValidationError as error:
        raise InputError(f"{RANGES[str(error.errors()[0]['loc'][0])]}. Change it, or leave it out.") from error


def _images_beside(table: Path) -> list[Path]:
    """A zip of the table's own name, else the table's folder."""
    twin = table.with_name(f"{table.name.split('.')[0]}.zip")
    return [twin if twin.exists() else table.parent]


def generate_command(arguments: Namespace) -> None:
    if (kind := arguments.save.suffix.lower()) not in (".csv", ".parquet"):
        raise InputError(f"The texts cannot be saved as '{arguments.save.name}'. End its name in .csv or .parquet.")
    check_destinations(arguments)
    table, model = read_table(arguments.file, arguments.sheet), arguments.model or TEXT_MODEL
    frame = with_written_texts(table, arguments.prompts, model, arguments.max_tokens, to_standard_error())
    write_file(arguments.save, spreadsheet_csv(frame, None) if kind == ".csv" else frame.to_parquet(index=False))
    cut = int((frame[FINISHED] == 0).sum())
    more = f" {cut:,} of them were cut off; raise --max-tokens to let them finish." if cut else ""
    print(f"Saved {frame[FINISHED].count():,} texts in {arguments.save}.{more}", file=sys.stderr)
