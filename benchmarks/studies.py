"""Jobs, NHEFS and Twins, as the drills use them."""

from collections.abc import Iterator
from pathlib import Path

from proci_engine.analysis.catalogue import example_file
from proci_engine.analysis.examples import describe_example
from proci_engine.data.reading import read_table
from proci_engine.data.study import Study
from proci_engine.data.table import Table, table_from_frame
from proci_engine.experiments.datasets import twins


def real_studies(data: Path, wanted: list[str]) -> Iterator[tuple[str, Table, Study]]:
    for name in wanted:
        if name == "twins":
            dataset = twins(data)
            yield "Twins", table_from_frame(dataset.frame), dataset.study
        else:
            yield (
                {"jobs": "Jobs", "nhefs": "NHEFS"}[name],
                read_table(example_file(name, ".csv")),
                describe_example(name).study,
            )
