"""A cut through a column of numbers, written like ">=10"."""

import operator
import re
from dataclasses import dataclass

import pandas as pd

from proci_engine.data.columns import as_numbers

WORDS = {">=": "{} or more", ">": "over {}", "<=": "{} or less", "<": "under {}"}
_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_OPPOSITES = {">=": "<", ">": "<=", "<=": ">", "<": ">="}
_WRITTEN = re.compile(r"\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*")


@dataclass(frozen=True)
class Threshold:
    side: str
    value: float

    @classmethod
    def parse(cls, text: str | None) -> "Threshold | None":
        found = _WRITTEN.fullmatch((text or "").replace("\u2265", ">=").replace("\u2264", "<="))
        return cls(found[1], float(found[2])) if found else None

    def __str__(self) -> str:
        return f"{self.side}{self.value:.15g}"

    @property
    def words(self) -> str:
        return WORDS[self.side].format(f"{self.value:.15g}")

    @property
    def opposite(self) -> "Threshold":
        return Threshold(_OPPOSITES[self.side], self.value)

    def passes(self, column: pd.Series) -> "pd.Series[bool]":
        return _COMPARISONS[self.side](as_numbers(column), self.value)
