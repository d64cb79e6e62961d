"""Starting a GPI analysis: in one call, or from a ProCI analysis that has a text column."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from proci_engine.analysis.gpi_result import GpiResult, conclude_gpi
from proci_engine.analysis.record import Analysis
from proci_engine.data.images import read_images
from proci_engine.data.reading import as_table
from proci_engine.data.study import Study
from proci_engine.data.table import Table
from proci_engine.gpi.inputs import prepare_gpi, represent
from proci_engine.gpi.settings import Settings
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.memory import explaining_memory
from proci_engine.runtime.progress import Progress


@explaining_memory()
def run_gpi(
    data: str | Path | pd.DataFrame | Table,
    study: Study,
    settings: Settings | None = None,
    *,
    images: str | Path | Sequence[str | Path] = (),
    seed: int = 0,
    progress: Progress | None = None,
) -> GpiResult:
    """`images` are zips, folders or image files."""
    table, settings, progress = as_table(data), settings or Settings(), progress or Progress()
    title = Path(data).stem if isinstance(data, str | Path) else ""
    study, paths = table.described(study), [images] if isinstance(images, str | Path) else images
    if paths and not study.image:
        raise InputError("Image files were given, but no column that names them. Choose that column.")
    prepared = prepare_gpi(table, study, settings)
    known = represent(prepared, settings, read_images(paths) if paths else None, progress)
    analysis = Analysis(kind="gpi", title=title, study=study, gpi=settings, seed=seed, started=True)
    return conclude_gpi(analysis, table, known, progress)


def gpi_copy(analysis: Analysis, table: Table) -> tuple[Analysis, Table]:
    """The same study under GPI. Each confounder that was scored from the text becomes a column, and a candidate."""
    scored = {
        f"{card.original.name} (scored from text)": pd.Series(card.scores.values, card.scores.rows, "float64")
        for card in analysis.cards
        if card.scores
    }
    settings = Settings(candidates=tuple(name for name, values in scored.items() if values.nunique() > 1))
    copy = Analysis(kind="gpi", title=f"{analysis.title} (GPI)", study=analysis.study, gpi=settings, seed=analysis.seed)
    return copy, replace(table, frame=table.frame.assign(**scored))
