"""A cut through a column of numbers or dates, written like ">=10" or "<2024-03-01"."""

import operator
import re
from dataclasses import dataclass
from datetime import date

import pandas as pd

from proci_engine.data.columns import as_dates, as_numbers, is_dates
from proci_engine.runtime.errors import InputError

WORDS = {">=": "{} or more", ">": "over {}", "<=": "{} or less", "<": "under {}"}
DATE_WORDS = {">=": "{} or later", ">": "after {}", "<=": "{} or earlier", "<": "before {}"}
_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_OPPOSITES = {">=": "<", ">": "<=", "<=": ">", "<": ">="}
_WRITTEN = re.compile(r"\s*([<>]=?)\s*(?:(\d{4}-\d\d-\d\d)|([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?))\s*")


@dataclass(frozen=True)
class Threshold:
    side: str
    value: float | date

    @classmethod
    def parse(cls, text: str | None) -> "Threshold | None":
        found = _WRITTEN.fullmatch((text or "").replace("\u2265", ">=").replace("\u2264", "<="))
        try:
            return cls(found[1], date.fromisoformat(found[2]) if found[2] else float(found[3])) if found else None
        except ValueError as error:
            raise InputError(f"'{text}' names no day of the calendar. Write it as year-month-day.") from error

    @property
    def _spelled(self) -> str:
        return self.value.isoformat() if isinstance(self.value, date) else f"{self.value:.15g}"

    def __str__(self) -> str:
        return self.side + self._spelled

    @property
    def words(self) -> str:
        return (DATE_WORDS if isinstance(self.value, date) else WORDS)[self.side].format(self._spelled)

    @property
    def opposite(self) -> "Threshold":
        return Threshold(_OPPOSITES[self.side], self.value)

    def passes(self, column: pd.Series) -> "pd.Series[bool]":
        compare, dated = _COMPARISONS[self.side], is_dates(column)
        if isinstance(self.value, date):
            if not dated:
                raise InputError(f"'{column.name}' holds no dates, so it cannot be {self.words}. Give a number.")
            return compare(as_dates(column).dt.normalize(), pd.Timestamp(self.value, tz="UTC"))
        if dated and self.side in ("<=", ">") and self.value % 1 == 0:
            raise InputError(
                f"'{column.name}' holds dates, and {self._spelled} could mean that year's first day or its last. "
                f"Write a date, like '{self.side}{self._spelled}-12-31'."
            )
        return compare(as_numbers(column), self.value)
