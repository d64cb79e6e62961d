"""Deciding whether a column of text holds numbers, and how they are spelled."""

import re
from collections.abc import Hashable
from typing import Literal

import numpy as np
import pandas as pd

Mark = Literal[".", ","]

# "None" is absent on purpose: among words it is an answer, as in "exercise: none".
MISSING_WORDS = frozenset(
    {"", ".", "..", "-", "--", "\u2013", "\u2014", "?", "na", "n/a", "n.a.", "nan", "null", "missing", "<na>", "#n/a"}
)
MISSING_AMONG_NUMBERS = frozenset({"none", "unknown", "#div/0!", "#value!", "#num!", "#ref!", "#null!"})
NUMERIC_SHARE = 0.5
_DECORATION = re.compile(r"^([+-]?)(?:US\$|[$€£¥₹])\s*|\s*[$€£¥₹%]$")
_GROUPING_SPACE = re.compile(r"(?<=\d)[ \u00a0\u202f\u2009'\u2019](?=\d{3}(?!\d))")
_SPELLINGS: dict[Mark, str] = {
    ".": r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?",
    ",": r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?|,\d+)(?:[eE][+-]?\d+)?",
}
AMBIGUOUS = " (ambiguous)"


class Spelling:
    """One column's distinct cells, read with either decimal mark."""

    def __init__(self, column: "pd.Series[str]") -> None:
        self._index = column.index
        self._codes, distinct = pd.factorize(column)
        self._text = pd.Series(distinct, dtype="str")
        self._bare = self._text
        self._absent = self._text.str.lower().isin(MISSING_AMONG_NUMBERS)
        if not self._text.str.fullmatch(_SPELLINGS["."]).all():
            signed = self._text.str.replace("\u2212", "-").str.replace(r"^\((.*)\)$", r"-\1", regex=True)
            signed = signed.str.replace(r"^(\d[\d.,]*)-$", r"-\1", regex=True)
            self._bare = signed.str.replace(_DECORATION, r"\1", regex=True).str.replace(_GROUPING_SPACE, "", regex=True)
        self._fits = {mark: self._bare.str.fullmatch(pattern) for mark, pattern in _SPELLINGS.items()}
        counts = np.bincount(self._codes[self._codes >= 0], minlength=len(distinct))
        readable = counts[(self._fits["."] | self._fits[","]).to_numpy()].sum()
        self.numeric = bool(readable > NUMERIC_SHARE * counts[~self._absent.to_numpy()].sum())
        # A float would merge serial numbers of 16 digits or more.
        self.numeric &= not self._text.str.fullmatch(r"\d{16,}").any()
        # Identifiers such as 007 must come out of an export as they went in. They still count as numbers where used.
        self.numeric &= not (self._text.str.fullmatch(r"0\d+").any() and self._text.str.fullmatch(r"\d+").all())

    def proven_mark(self) -> Mark | None:
        """The decimal mark, where some cell can be read in one way only."""
        points, commas = (self._fits["."] & ~self._fits[","]).sum(), (self._fits[","] & ~self._fits["."]).sum()
        if not self.numeric or points == commas:
            return None
        return "." if points > commas else ","

    def read(self, file_mark: Mark | None, points_by_custom: bool) -> pd.Series:
        """Floats if every cell is one. Otherwise text, with whatever could be read spelled plainly."""
        if not self.numeric:
            return self._expand(self._text)
        mark = self.proven_mark() or file_mark
        doubtful = self._bare.str.contains("," if points_by_custom else "[.,]") & self._fits["."] & self._fits[","]
        if mark is None and doubtful.any():
            return self._expand(self._text.mask(doubtful, self._text + AMBIGUOUS))
        mark = mark or "."
        plain = self._bare.str.replace("," if mark == "." else ".", "").str.replace(",", ".")
        cells = plain.where(self._fits[mark], self._text).mask(self._absent)
        return self._expand(cells.astype("float64") if (self._fits[mark] | self._absent).all() else cells)

    def _expand(self, distinct: pd.Series) -> pd.Series:
        return distinct.reindex(self._codes).set_axis(self._index)


def tidy_text(column: pd.Series) -> "pd.Series[str]":
    text = column.astype("str").str.strip()
    return text.mask(text.str.lower().isin(MISSING_WORDS))


def _fits_a_float(column: pd.Series) -> bool:
    return pd.api.types.is_float_dtype(column) or (
        pd.api.types.is_integer_dtype(column) and not column.abs().gt(1e15).any()
    )


def type_columns(frame: pd.DataFrame, points_by_custom: bool) -> pd.DataFrame:
    """Turn text columns into numbers where they are. One column's "1,5" settles another's "1,250".

    `points_by_custom` says that in this kind of file "1.250" is one and a quarter unless shown otherwise.
    """
    typed: dict[Hashable, pd.Series | Spelling] = {}
    marks: set[Mark] = set()
    for name, column in frame.items():
        if _fits_a_float(column):
            typed[name] = column.astype("float64")
        elif (numbers := _plain_decimals(column)) is not None:
            typed[name] = numbers
            marks.add(".")
        elif mark := (spelling := Spelling(tidy_text(column))).proven_mark():
            typed[name] = spelling.read(mark, points_by_custom)  # now, since a spelling takes much memory
            marks.add(mark)
        else:
            typed[name] = spelling
    file_mark = marks.pop() if len(marks) == 1 else None
    return pd.DataFrame(
        {
            name: each.read(file_mark, points_by_custom) if isinstance(each, Spelling) else each
            for name, each in typed.items()
        },
        copy=False,
    )


def _plain_decimals(column: pd.Series) -> "pd.Series[float] | None":
    """The usual case, several times as fast: all cells are numbers as programs write them, and some prove it."""
    if column.dtype != "str" or not column.head(200).str.fullmatch(r"-?(0\.\d+|\d+\.(\d{1,2}|\d{4,}))").any():
        return None
    try:
        numbers = column.astype("float64[pyarrow]").to_numpy("float64", na_value=np.nan)
    except ValueError:
        return None
    return pd.Series(numbers, column.index) if (np.abs(numbers[column.notna()]) < 1e15).all() else None
