"""Stata, SPSS and SAS files, which name their variables and values."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from proci_engine.data import limits
from proci_engine.data.columns import level_key
from proci_engine.data.suffixes import LABELLED
from proci_engine.data.table import Table, table_from_frame
from proci_engine.data.value_labels import is_no_answer, spells_its_code

SAS_ZERO = 16.0**-65  # how some writers of transport files spell 0


def read_labelled(content: bytes, suffix: str) -> Table:
    import pyreadstat

    read = getattr(pyreadstat, f"read_{LABELLED[suffix]}")
    stated = read(io.BytesIO(content), metadataonly=True)[1]
    limits.refuse_large(stated.number_rows or 0, stated.number_columns)
    most_rows = min(limits.MAX_ROWS, limits.MAX_CELLS // max(stated.number_columns, 1))  # some files state no count
    frame, about = read(io.BytesIO(content), row_limit=most_rows + 1, dates_as_pandas_datetime=True)
    frame = frame.replace(SAS_ZERO, 0.0) if suffix == "xpt" else frame
    names = {name: _distinct(labels) for name, labels in about.variable_value_labels.items() if name in frame}
    table = table_from_frame(frame.assign(**{name: _labelled(frame[name], own) for name, own in names.items()}))
    codes = {
        name: {label: float(code) for code, label in own.items() if not isinstance(code, str)}
        for name, own in names.items()
    }
    labels = {name: label for name, label in about.column_names_to_labels.items() if label}
    return replace(table, labels=labels, codes={name: own for name, own in codes.items() if own})


def _distinct(labels: dict[Any, str]) -> dict[Any, str]:
    """Codes that share a label, as when a program cut long ones short, stay apart."""
    keys = pd.Series(labels, dtype="str").map(level_key)
    shared = set(keys[keys.duplicated()])
    return {
        code: f"{label} ({level_key(code)})" if level_key(label) in shared else label.strip()
        for code, label in labels.items()
        if label.strip()
    }


def _labelled(column: pd.Series, labels: dict[Any, str]) -> pd.Series:
    """Labels replace codes, except those that only name points on a scale, as 1 'poor' and 5 'excellent' do.

    A code off the scale, such as 99 'refused', stays a word, so the column is refused until the analyst has seen it.
    """
    if pd.api.types.is_numeric_dtype(column):
        labels = {
            code: label
            for code, label in labels.items()
            if not isinstance(code, str) and not spells_its_code(label, code)
        }
        amounts = np.unique(column[~column.isin(labels)].dropna())
        if len(amounts) and column.nunique() > 2:
            labels = {code: label for code, label in labels.items() if not _on_the_scale(code, label, amounts)}
        elif any(level_key(label)[:1].isdigit() for label in labels.values()) and level_key(labels.get(0)) == "none":
            labels = {code: label for code, label in labels.items() if code}  # among numbers, 'none' would be missing
    return column.astype("object").mask(column.isin(labels), column.map(labels)) if labels else column


def _on_the_scale(code: float, label: str, amounts: NDArray[np.float64]) -> bool:
    step = np.diff(amounts).max(initial=1)
    near = min(amounts[0], max(amounts[0] - step, 0)) <= code <= amounts[-1] + step
    return (near and not is_no_answer(label, code, amounts)) or (code == 0 and level_key(label) == "none")
