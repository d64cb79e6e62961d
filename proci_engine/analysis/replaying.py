"""Computing an analysis file's numbers again, with no model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from proci_engine.analysis.archive import disagreement, read_archive
from proci_engine.analysis.fitted import new_imputer
from proci_engine.analysis.gpi_result import GpiResult, conclude_gpi
from proci_engine.analysis.result import Result, conclude
from proci_engine.confounders.baseline import fit_baseline
from proci_engine.data.sample import prepare
from proci_engine.estimators.grids import grid_named
from proci_engine.estimators.registry import estimator_names
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.memory import explaining_memory
from proci_engine.runtime.progress import Progress


@explaining_memory()
def replay(
    path: str | Path, *, estimators: Sequence[str] = (), grid: str = "quick", progress: Progress | None = None
) -> Result | GpiResult:
    """The result warns if its numbers are not those that were saved."""
    names, searched, progress = estimator_names(estimators), grid_named(grid), progress or Progress()
    archive = read_archive(path)
    analysis = archive.analysis
    result: Result | GpiResult
    if analysis.kind == "gpi":
        if names:
            raise InputError("A GPI analysis has no other estimators. Replay it without them.")
        result = conclude_gpi(analysis, archive.table, archive.representation, progress)
    else:
        baseline = fit_baseline(prepare(archive.table, analysis.study), analysis.seed, progress)
        result = conclude(analysis, new_imputer(analysis, baseline), names, progress, searched)
    if differs := disagreement(archive.numbers, result):
        return replace(result, notes=(differs,))
    progress.report("The estimates and p-values match those saved in the file.")
    return result
