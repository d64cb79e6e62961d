"""Treatment and outcome as numbers. Rows that belong to neither arm, or lack a value, become NaN."""

from dataclasses import dataclass

import pandas as pd

from proci_engine.data.columns import (
    as_declared,
    as_levels,
    as_numbers,
    as_yes_no,
    distinct_levels,
    find_level,
    guess_kind,
    listing,
)
from proci_engine.data.study import Study, Variable
from proci_engine.data.thresholds import Threshold
from proci_engine.data.value_labels import names_a_comparison
from proci_engine.runtime.errors import InputError

MAX_OFFERED_VALUES = 50
MIN_DOSES = 10


@dataclass(frozen=True)
class Coded:
    values: "pd.Series[float]"
    binary: bool
    one: str | None = None  # the value coded 1, where that is not plainly "yes"
    zero: str | None = None


def threshold_in(column: pd.Series, choice: str | None) -> Threshold | None:
    """Among categories, ">65" is a category's name."""
    threshold = Threshold.parse(choice)
    return threshold if threshold and guess_kind(column) == "number" else None


def _matching(column: pd.Series, choice: str, study: Study) -> tuple["pd.Series[bool]", str]:
    """The rows that a value or a threshold stands for, and the same in words."""
    if threshold := threshold_in(column, choice):
        return threshold.passes(column), threshold.words
    levels = as_levels(column)
    level = find_level(str(column.name), distinct_levels(levels), choice, study.variable(str(column.name)))
    return levels == level, level


def _code_by_threshold(column: pd.Series, treated: str, control: str, study: Study) -> Coded:
    (ones, one), (zeros, zero) = _matching(column, treated, study), _matching(column, control, study)
    if (ones & zeros).any():
        raise InputError(f"Some rows of '{column.name}' are both {one} and {zero}. Choose arms that do not overlap.")
    return Coded(ones.astype("float64").where(ones | zeros), True, one, zero)


def _coded_one(levels: list[str], variable: Variable) -> str | None:
    """The label of 1, where a file's labels stand for just 0 and 1 and do not read the other way round."""
    by_code = {variable.codes.get(level): level for level in levels}
    return by_code[1] if len(levels) == 2 and set(by_code) == {0, 1} and not names_a_comparison(by_code[1]) else None


def code_treatment(column: pd.Series, study: Study) -> Coded:
    above, below = threshold_in(column, study.treated), threshold_in(column, study.control)
    if threshold := above or below:
        rest = str(threshold.opposite)
        return _code_by_threshold(column, study.treated or rest, study.control or rest, study)
    levels, name = as_levels(column), str(column.name)
    known = distinct_levels(levels)
    if len(known) < 2:
        raise InputError(
            f"The treatment '{name}' never varies, once blanks and marks such as '-' are taken as missing. "
            "Give the comparison rows a value such as 0 or 'no'."
        )
    if len(known) > MAX_OFFERED_VALUES:
        raise InputError(
            f"The treatment '{name}' has {len(known):,} different values. "
            + (
                "Give a threshold as the treated value, like '>=10'."
                if guess_kind(column) == "number"
                else "Group them."
            )
        )
    yes_no, variable = as_yes_no(levels), study.variable(name)
    treated, control = (value and find_level(name, known, value, variable) for value in (study.treated, study.control))
    if not treated and not control and yes_no is not None:
        return Coded(yes_no, True)
    if not treated and not control:
        treated = _coded_one(known, variable)
    if len(known) == 2 and (treated or control):
        treated = treated or next(level for level in known if level != control)
        control = control or next(level for level in known if level != treated)
    if not treated or not control or treated == control:
        raise InputError(
            f"The treatment '{name}' has the values {listing(known)}. "
            "Say which one is the treated value and which other one is the control value"
            + (", or give a threshold like '>=2'." if len(known) > 2 and guess_kind(column) == "number" else ".")
        )
    values = levels.map({treated: 1.0, control: 0.0}).astype("float64")
    return (
        Coded(values, True) if yes_no is not None and values.equals(yes_no) else Coded(values, True, treated, control)
    )


def code_dose(column: pd.Series, study: Study) -> Coded:
    if study.treated or study.control:
        raise InputError("A curve has no treated or control value. Leave them out, or compare two arms.")
    if not is_dose(column, study):
        raise InputError(
            f"A curve needs a treatment of numbers with at least {MIN_DOSES} different values, and '{column.name}' "
            "is not one. Compare two arms instead."
        )
    return Coded(as_numbers(column), False)


def is_dose(column: pd.Series, study: Study) -> bool:
    return is_amount(column, study) and column.nunique() >= MIN_DOSES


def code_outcome(column: pd.Series, study: Study) -> Coded:
    name = str(column.name)
    if study.event is not None:
        happened, event = _matching(column, study.event, study)
        return Coded(happened.astype("float64").mask(column.isna()), True, event)
    if (study.variable(name).kind or guess_kind(column)) == "number":
        numbers = as_numbers(column)
        if numbers.nunique() != 2:
            return Coded(numbers, False)
    levels = as_levels(column)
    if (yes_no := as_yes_no(levels)) is not None:
        return Coded(yes_no, True)
    if one := _coded_one(distinct_levels(levels), study.variable(name)):
        return code_outcome(column, study.model_copy(update={"event": one}))
    use_codes = "set its type to number to use its codes, " if study.variable(name).codes else ""
    raise InputError(
        f"The outcome '{name}' has the values {listing(distinct_levels(levels))}. "
        f"Say which one is the event to count, {use_codes}or choose a column of numbers."
    )


def is_amount(column: pd.Series, study: Study) -> bool:
    """Whether a threshold could cut it."""
    variable = study.variable(str(column.name))
    return (variable.kind or guess_kind(column)) == "number" and as_declared(column, variable).nunique() > 2


def open_choices(column: pd.Series, study: Study) -> list[str]:
    """The values among which the analyst must choose, or none if the column speaks for itself."""
    column = as_declared(column, study.variable(str(column.name)))
    if column.nunique() > MAX_OFFERED_VALUES:
        return []
    levels = as_levels(column)
    return [] if as_yes_no(levels) is not None else distinct_levels(levels)
