"""Keeping only some rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from proci_engine.data.columns import as_declared, as_levels, distinct_levels, find_level, listing
from proci_engine.data.study import Filter, Study, Variable
from proci_engine.data.thresholds import Threshold
from proci_engine.runtime.errors import InputError

BOUNDS = {">=": "at_least", ">": "above", "<=": "at_most", "<": "below"}


def parse_filter(text: str, columns: Sequence[str]) -> Filter:
    """From "age>=18", "site=north,south" or "site!=west"."""
    for column in sorted(columns, key=len, reverse=True):
        if text.strip().startswith(column):
            rest = text.strip().removeprefix(column).strip()
            if bound := Threshold.parse(rest):
                return Filter(column=column, **{BOUNDS[bound.side]: bound.value})
            values = tuple(filter(None, (value.strip() for value in rest.lstrip("!=").split(","))))
            if rest.startswith(("=", "!=")) and values:
                return Filter(column=column, **{"values" if rest[0] == "=" else "excluding": values})
    raise InputError(
        f"The filter '{text}' cannot be read. Write a column's name and a condition, like 'age>=18', 'site=a,b', "
        f"'site!=c' or 'seen<2024-03-01'. The columns are: {listing(list(columns), 20)}."
    )


def _bounds(rule: Filter) -> list[Threshold]:
    return [Threshold(side, value) for side, field in BOUNDS.items() if (value := getattr(rule, field)) is not None]


def _passes(column: pd.Series, rule: Filter, variable: Variable) -> "pd.Series[bool]":
    column = as_declared(column, variable)
    kept = column.notna()
    for values, wanted in ((rule.values, True), (rule.excluding, False)):
        if values:
            levels = as_levels(column)
            named = [find_level(rule.column, distinct_levels(levels), value, variable) for value in values]
            kept &= levels.isin(named) == wanted
    for bound in _bounds(rule):
        kept &= bound.passes(column)
    return kept


def passing_rows(frame: pd.DataFrame, study: Study) -> NDArray[np.bool_]:
    """A mask of the rows that pass every filter."""
    kept = np.ones(len(frame), dtype=bool)
    for rule in study.filters:
        kept &= _passes(frame[rule.column], rule, study.variable(rule.column)).to_numpy()
    return kept


def describe_filter(rule: Filter) -> str:
    parts = [" or ".join(rule.values), *(f"not {value}" for value in rule.excluding)]
    parts += [bound.words for bound in _bounds(rule)]
    return f"{rule.column} is {' and '.join(filter(None, parts)) or 'known'}"
