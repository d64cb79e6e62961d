"""From a CSV to the report with one confounder and no model, at two sizes."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.speed.apart import apart
from benchmarks.timing import timed

COVARIATES = 50


def write_table(path: Path, rows: int) -> float:
    """Every digit of every number, as a program exports them. Returns the true effect."""
    import pyarrow
    import pyarrow.csv

    from benchmarks.scorecard.designs import DESIGNS, generate

    run = generate(replace(DESIGNS["long-wide"], rows=rows, covariates=COVARIATES), 0)
    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(run.sample.frame, preserve_index=False), path)
    return float(run.effects.mean())


def analyse(path: Path) -> tuple[float, float]:
    from benchmarks.scorecard.designs import STATED
    from proci_engine import Study, run, save

    study = Study(treatment="t", outcome="y", covariates=tuple(f"x{number + 1}" for number in range(COVARIATES)))
    result = run(path, study, rounds=0, confounders=[STATED])
    save(result, path.with_suffix(".html"), overwrite=True)
    return result.measured.interval


def lines() -> Iterator[dict[str, str]]:
    smallest = None
    with tempfile.TemporaryDirectory() as folder:
        for rows in (100_000, 1_000_000):
            truth, _ = apart(write_table, path := Path(folder) / "table.csv", rows)
            ((low, high), peak), seconds = timed(partial(apart, analyse, path))
            smallest = smallest or seconds
            yield {
                "CSV to report": f"{rows:,} x {COVARIATES}, {path.stat().st_size / 1e6:.0f} MB",
                "Time": f"{seconds:.0f} s",
                "Against the smaller": f"{seconds / smallest:.1f}x",
                "Peak memory": f"{peak:.1f} GB",
                "Measured interval; truth": f"{low:.4f} to {high:.4f}; {truth:.4f}",
            }
