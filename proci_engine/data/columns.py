"""One column's values as the study means them: numbers, categories or yes and no."""

import math
import re
import unicodedata
from datetime import date

import numpy as np
import pandas as pd

from proci_engine.data.numbers import AMBIGUOUS, NUMERIC_SHARE
from proci_engine.data.study import Kind, Variable
from proci_engine.data.value_labels import MISSING_CODE, is_no_answer
from proci_engine.runtime.errors import InputError

YES = frozenset({"1", "yes", "y", "true", "t"})
NO = frozenset({"0", "no", "n", "false", "f"})
_DATE = r"\d{4}-\d\d($|-\d\d)|\d{1,4}[-/. ](\d{1,2}|[A-Za-z]{3,9})[-/. ]\d{2,4}($|[ T])|[A-Za-z]{3,9} \d{1,2}, \d{4}"


def level_key(value: object) -> str:
    """The same for "Yes" and "yes ", or for 1, 1.0 and "1"."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)).split()).casefold().removesuffix(".")
    return f"{float(text) + 0.0:.15g}" if re.fullmatch(r"[+-]?\d{1,15}(\.\d*)?", text) else text


def as_declared(column: pd.Series, variable: Variable) -> pd.Series:
    """Without its missing codes, and with its labels back as codes if it is declared a number."""
    if variable.missing_codes:
        keys = {key for code in variable.missing_codes for key in _spellings(code, variable)}
        column = column.mask(column.isin([value for value in column.dropna().unique() if level_key(value) in keys]))
    if variable.kind == "number" and (codes := variable.codes):
        amounts = [label for label, code in codes.items() if not is_no_answer(label, code, codes.values())]
        return column.replace({label: level_key(codes[label]) for label in amounts})
    return column


def _spellings(value: str, variable: Variable) -> list[str]:
    """Its key, then that of its code if it is a label, or else that of its label if it is a code."""
    key, pairs = level_key(value), [(level_key(label), level_key(code)) for label, code in variable.codes.items()]
    return [key, *([code for label, code in pairs if label == key] or [label for label, code in pairs if code == key])]


def guess_kind(column: pd.Series) -> Kind:
    """A stray word leaves a column numeric, so that it is refused rather than split into many categories."""
    if pd.api.types.is_numeric_dtype(column) or is_dates(column):
        return "number"
    distinct = pd.Series(column.dropna().unique(), dtype="str")
    readable = pd.to_numeric(distinct.str.removesuffix(AMBIGUOUS), errors="coerce").notna()
    return "number" if readable.mean() > NUMERIC_SHARE else "category"


def text_columns(frame: pd.DataFrame) -> list[str]:
    """Those that look like free text: long, and seldom repeated."""
    heads = {name: column.dropna().head(200) for name, column in frame.select_dtypes(exclude="number").items()}
    return [str(name) for name, head in heads.items() if head.nunique() >= 15 and head.str.len().mean() > 20]


def as_numbers(column: pd.Series) -> "pd.Series[float]":
    if is_dates(column):
        return 1970 + (as_dates(column) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=365.25)
    numbers = pd.to_numeric(column, errors="coerce").astype("float64")
    unreadable = column[column.notna() & ~np.isfinite(numbers)]
    if unreadable.empty:
        _refuse_sentinel(numbers)
        return numbers
    value, place = str(unreadable.iloc[0])[:40], f"in row {unreadable.index[0]}"
    if value.endswith(AMBIGUOUS):
        raise InputError(
            f"'{column.name}' has '{value.removesuffix(AMBIGUOUS)}' {place}, which could be thousands or a decimal. "
            "Save the column without thousands separators, or with two decimals."
        )
    raise InputError(
        f"'{column.name}' should hold numbers but has '{value}' {place} ({len(unreadable):,} such in all). "
        "Correct the file, list the value as a missing code, or set the column's type: to category, or to number "
        "if the value is the label of a number."
    )


def _refuse_sentinel(numbers: "pd.Series[float]") -> None:
    """A value such as -99 or 998, far beyond all the others, is nearly always a code for "missing"."""
    distinct = np.unique(numbers.dropna())
    codes = [value for value in {*distinct[:4], *distinct[-4:]} if MISSING_CODE.fullmatch(f"{value:.15g}")]
    rest = distinct[~np.isin(distinct, codes)]
    for code in sorted(codes) if len(rest) > 1 else ():
        if max(rest[0] - code, code - rest[-1]) > max((rest[-1] - rest[0]) / 2, 1):  # as 89 is next to 90
            raise InputError(
                f"'{numbers.name}' has {code:.15g} in row {(numbers == code).idxmax()}, far from all its other values, "
                "like a code for 'missing'. List it as a missing code; if it is real, rescale the column."
            )


def is_dates(column: pd.Series) -> bool:
    return (
        not pd.api.types.is_numeric_dtype(column) and column.dropna().head(200).str.match(_DATE).mean() > NUMERIC_SHARE
    )


def as_dates(column: pd.Series) -> pd.Series:
    dates = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
    unreadable = column[column.notna() & dates.isna()]
    if not unreadable.empty:
        raise InputError(
            f"'{column.name}' has the date '{unreadable.iloc[0][:40]}' in row {unreadable.index[0]}. "
            "Write dates as year-month-day, such as 2024-03-01, so that day and month cannot be confused."
        )
    return dates


def middle_of(column: pd.Series) -> float | date:
    """The median, rounded to suit the spread, or to the day. Cells that cannot be read are passed over."""
    if is_dates(column):
        days = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True).dropna()
        return days.median().date() if len(days) else date(2000, 1, 1)
    numbers = pd.to_numeric(column, errors="coerce").replace([np.inf, -np.inf], np.nan)
    spread = numbers.quantile(0.75) - numbers.quantile(0.25)
    decimals = 2 - math.floor(math.log10(spread)) if spread > 0 else 12
    return round(float(np.nan_to_num(numbers.median())), decimals)


def as_levels(column: pd.Series) -> "pd.Series[str]":
    """Each value under one spelling: the file's most common for words, the shortest for numbers."""
    spelling: dict[str, str] = {}
    renamed = {}
    for value in column.value_counts().index:
        key = level_key(value)
        renamed[value] = spelling.setdefault(key, value if isinstance(value, str) and key[:1].isalpha() else key)
    return column.map(renamed).astype("str")


def distinct_levels(levels: "pd.Series[str]") -> list[str]:
    """Sorted, so that the order of rows cannot change an encoding."""
    return sorted(levels.dropna().unique(), key=level_key)


def as_yes_no(levels: "pd.Series[str]") -> "pd.Series[float] | None":
    """1 and 0 if every value is a spelling of yes or no."""
    keys = {level: level_key(level) for level in levels.dropna().unique()}
    if not set(keys.values()) <= YES | NO:
        return None
    return levels.map({level: float(key in YES) for level, key in keys.items()}).astype("float64")


def find_level(column: str, levels: list[str], wanted: str, variable: Variable | None = None) -> str:
    """A labelled value may be wanted by its label or by its code."""
    variable = variable or Variable()
    by_key = {level_key(level): level for level in levels}
    for key in _spellings(wanted, variable):
        if key in by_key:
            return by_key[key]
    use_codes = " To compare its codes, set its type to number." if variable.codes and wanted[:1] in "<>" else ""
    raise InputError(f"'{column}' has no value '{wanted}'. Choose one of: {listing(levels)}.{use_codes}")


def listing(values: list[str], at_most: int = 8) -> str:
    return ", ".join(values[:at_most]) + (f" and {len(values) - at_most:,} more" if len(values) > at_most else "")
