"""Spotting covariates that should not be covariates."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from proci_engine.data.study import Study
from proci_engine.runtime.errors import InputError

COPY_CORRELATION = 0.999
_LATER_WORDS = re.compile(r"(?<![a-z])(post|after|follow.?up|endline)(?![a-z])", re.IGNORECASE)
_YEAR = re.compile(r"(?<![\d$])(?:19|20)\d\d(?!\d)")


def refuse_copies(name: str, features: NDArray[np.float64], targets: dict[str, NDArray[np.float64]]) -> None:
    """`features` are the column's standardised features, one a row."""
    for role, target in targets.items():
        if np.abs(features @ (target - target.mean())).max() > COPY_CORRELATION * len(target) * target.std():
            raise InputError(f"'{name}' is a copy of the {role}. Leave it out of the covariates.")


def is_identifier(column: pd.Series) -> bool:
    for part in (column.head(50), column):  # the first few rows nearly always settle it
        column = pd.to_numeric(part, errors="coerce")
        if not (column % 1 == 0).all() or not column.is_unique:
            return False
    named_so = re.search(r"(?<![a-z])(id|seqn|index|row|key)(?![a-z])", str(column.name), re.IGNORECASE)
    return len(column) > 50 and (bool(named_so) or column.max() - column.min() < 1.5 * len(column))


def refuse_giveaway(column: pd.Series, y: NDArray[np.float64]) -> None:
    """Earnings give away whether someone was employed, and adjusting for them would leave no effect to find."""
    if pd.api.types.is_numeric_dtype(column) and column.count() > 50:
        values, seen = column.dropna().to_numpy(), y[column.notna().to_numpy()]
        if _splits_exactly(values, seen) or _splits_exactly(seen, values):
            raise InputError(
                f"'{column.name}' and the outcome record the same thing: one can be worked out from the other. "
                "Leave it out of the covariates."
            )


def seems_later(study: Study, name: str) -> bool:
    text = f"{name} {study.meaning(name)}"
    outcome_years = _YEAR.findall(study.meaning(str(study.outcome)))
    return bool(_LATER_WORDS.search(text) or (outcome_years and max(outcome_years) in _YEAR.findall(text)))


def _splits_exactly(numbers: NDArray[np.float64], flag: NDArray[np.float64]) -> bool:
    low, high = flag == flag.min(), flag == flag.max()
    if not (low | high).all() or min(low.sum(), high.sum(), (~low).sum()) < 5:
        return False
    return bool(numbers[low].max() < numbers[high].min() or numbers[high].max() < numbers[low].min())
