"""Treatment and outcome as numbers. Rows that belong to neither arm, or lack a value, become NaN."""

from dataclasses import dataclass

import pandas as pd

from proci_engine.data.columns import (
    as_levels,
    as_numbers,
    as_yes_no,
    distinct_levels,
    find_level,
    guess_kind,
    listing,
    without_missing_codes,
)
from proci_engine.data.study import Study
from proci_engine.runtime.errors import InputError

MAX_OFFERED_VALUES = 50


@dataclass(frozen=True)
class Coded:
    values: "pd.Series[float]"
    binary: bool
    one: str | None = None  # the value coded 1, where that is not plainly "yes"
    zero: str | None = None


def code_treatment(column: pd.Series, study: Study) -> Coded:
    levels, name = as_levels(column), str(column.name)
    known = distinct_levels(levels)
    if len(known) < 2:
        raise InputError(
            f"The treatment '{name}' never varies, once blanks and marks such as '-' are taken as missing. "
            "Give the comparison rows a value such as 0 or 'no'."
        )
    if len(known) > MAX_OFFERED_VALUES:
        raise InputError(
            f"The treatment '{name}' has {len(known):,} different values. Choose a column that says treated or not."
        )
    yes_no = as_yes_no(levels)
    treated, control = (value and find_level(name, known, value) for value in (study.treated, study.control))
    if not treated and not control and yes_no is not None:
        return Coded(yes_no, True)
    if len(known) == 2 and (treated or control):
        treated = treated or next(level for level in known if level != control)
        control = control or next(level for level in known if level != treated)
    if not treated or not control or treated == control:
        raise InputError(
            f"The treatment '{name}' has the values {listing(known)}. "
            "Say which one is the treated value and which other one is the control value."
        )
    values = levels.map({treated: 1.0, control: 0.0}).astype("float64")
    return (
        Coded(values, True) if yes_no is not None and values.equals(yes_no) else Coded(values, True, treated, control)
    )


def code_outcome(column: pd.Series, study: Study) -> Coded:
    name = str(column.name)
    kind = study.variable(name).kind or guess_kind(column)
    if kind == "number" and study.event is None:
        numbers = as_numbers(column)
        if numbers.nunique() != 2:
            return Coded(numbers, False)
    levels = as_levels(column)
    known = distinct_levels(levels)
    yes_no = as_yes_no(levels)
    if study.event is None and yes_no is not None:
        return Coded(yes_no, True)
    if len(known) != 2:
        raise InputError(
            f"The outcome '{name}' has the values {listing(known)}. Choose a column of numbers, or one with two values."
        )
    if study.event is None:
        raise InputError(f"The outcome '{name}' has the values {listing(known)}. Say which one is the event to count.")
    event = find_level(name, known, study.event)
    return Coded((levels == event).astype("float64").mask(levels.isna()), True, event)


def open_choices(column: pd.Series, study: Study, outcome: bool) -> list[str]:
    """The values among which the analyst must choose, or none if the column speaks for itself."""
    column = without_missing_codes(column, study.variable(str(column.name)))
    if column.nunique() > MAX_OFFERED_VALUES:
        return []
    levels = as_levels(column)
    known = distinct_levels(levels)
    return [] if as_yes_no(levels) is not None or (outcome and len(known) != 2) else known
