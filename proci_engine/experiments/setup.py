"""What an experiment is run with, and what it gives."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from proci_engine.analysis.growth import Models
from proci_engine.analysis.record import Analysis
from proci_engine.confounders.rows.topics import RowSettings
from proci_engine.data.study import Study
from proci_engine.estimators.grids import Grid
from proci_engine.llm.providers import ModelSpec
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import derive_seed


@dataclass(frozen=True)
class Setup:
    data: Path
    model: ModelSpec
    models: Models
    rows: RowSettings
    send_rows: bool
    rounds: int
    repeats: int
    model_runs: int  # the repeats share this many draws of the treatment and runs of the model
    estimators: list[str]  # empty: those that the paper uses in the experiment
    grid: Grid
    seed: int
    progress: Progress
    notes: list[str] = field(default_factory=list)  # what the model proposed, and how its runs ended

    def row_analysis(self, study: Study, seed: int) -> Analysis:
        settings = {"method": "rows", "row_settings": self.rows, "model": self.model, "shortlist": self.rounds}
        return Analysis(study=study, seed=seed, started=True, **settings)

    @property
    def run_seeds(self) -> range:
        return range(self.seed, self.seed + self.model_runs)

    def split_seeds(self, run_seed: int) -> dict[int, int]:
        """By repeat, for the repeats that use this run."""
        repeats = range(run_seed - self.seed, self.repeats, self.model_runs)
        return {repeat: derive_seed(self.seed, "repeat", repeat) for repeat in repeats}


@dataclass(frozen=True)
class Findings:
    """One row a measurement, with the columns `repeat`, `metric`, `value`, and those named in `by`."""

    title: str
    table: pd.DataFrame
    by: tuple[str, str]  # the figure's horizontal axis, then its colours
