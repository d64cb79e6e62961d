"""A table of numbers and text, with what its file said about it."""

from dataclasses import dataclass, field

import pandas as pd

from proci_engine.data.layout import column_names
from proci_engine.data.limits import refuse_large
from proci_engine.data.numbers import type_columns
from proci_engine.data.study import Study


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame  # float64 or text columns; the index is each row's number in the file
    labels: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    codes: dict[str, dict[str, float]] = field(default_factory=dict)  # by column, then by value label
    sheets: tuple[str, ...] = ()  # a workbook's sheets that are large enough to study, this one first

    def described(self, study: Study) -> Study:
        """With the file's labels wherever the study has no description of its own."""
        coded = {name: study.variable(name).model_copy(update={"codes": own}) for name, own in self.codes.items()}
        keys = {name: variable.key for name, variable in coded.items()}
        labels = {name: self.labels.get(name, name) + keys.get(name, "") for name in self.labels | keys}
        return study.model_copy(update={"variables": study.variables | coded}).described(labels)


def table_from_frame(frame: pd.DataFrame) -> Table:
    refuse_large(*frame.shape)
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index()
    frame = frame.set_axis(column_names([str(name) for name in frame.columns]), axis=1)
    return Table(type_columns(frame.set_axis(range(1, len(frame) + 1)), points_by_custom=True))
