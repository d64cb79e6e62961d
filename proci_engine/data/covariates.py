"""Covariates as standardised numeric features that remember which column they came from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from proci_engine.data.columns import as_levels, as_numbers, as_yes_no, distinct_levels, guess_kind
from proci_engine.data.study import Kind
from proci_engine.runtime.errors import InputError

MAX_LEVELS = 200
MAX_FEATURES = 1_000
RARE_LEVEL_ROWS = 5
MOST_POOLED = 0.2
MISSING_LEVEL = "(missing)"
RARE_LEVEL = "(rare values)"


@dataclass(frozen=True)
class Feature:
    column: str
    level: str | None = None  # None for a number or a yes/no column
    two_valued: bool = False

    @property
    def label(self) -> str:
        return self.column if self.level is None else f"{self.column}: {self.level}"


def encode_covariate(column: pd.Series, kind: Kind | None) -> dict[Feature, NDArray[np.float64]]:
    """Gaps get the median and a feature of their own, so no row is lost. Empty if the column is constant."""
    name, gaps = str(column.name), column.isna()
    features: dict[Feature, pd.Series] = {}
    values = as_numbers(column) if (kind or guess_kind(column)) == "number" else None
    if values is None:
        levels = as_levels(column)
        values = as_yes_no(levels)
    if values is not None:
        features[Feature(name, two_valued=_two_valued(values))] = (
            values.fillna(values.median()) if gaps.any() else values
        )
    else:
        features |= {Feature(name, level, True): levels == level for level in _encoded_levels(levels)}
        rare = levels.notna() & ~levels.isin(_common_levels(levels))
        features[Feature(name, RARE_LEVEL, True)] = rare
    features[Feature(name, MISSING_LEVEL, True)] = gaps
    arrays = {feature: series.to_numpy(dtype=np.float64) for feature, series in features.items()}
    return {feature: (x - x.mean()) / x.std() for feature, x in arrays.items() if x.max() > x.min()}


def _two_valued(values: "pd.Series[float]") -> bool:
    return values.head(100).nunique() <= 2 and values.nunique() == 2


def _common_levels(levels: "pd.Series[str]") -> list[str]:
    counts = levels.value_counts()
    return [level for level in distinct_levels(levels) if counts[level] >= RARE_LEVEL_ROWS]


def _encoded_levels(levels: "pd.Series[str]") -> list[str]:
    count = levels.nunique()
    if count > MAX_LEVELS or count > max(20, levels.count() / 2):
        raise InputError(
            f"'{levels.name}' has {count:,} different values, like an identifier or free text. "
            f"Leave it out of the covariates, or group it into at most {MAX_LEVELS} categories."
        )
    common = _common_levels(levels)
    if (pooled := 1 - levels.isin(common).sum() / max(levels.count(), 1)) > MOST_POOLED and count > 1:
        raise InputError(
            f"{pooled:.0%} of the rows have a value of '{levels.name}' that fewer than {RARE_LEVEL_ROWS} rows share, "
            "so it cannot be adjusted for. Group it into fewer categories, or leave it out."
        )
    return common[1:] if count == len(common) == 2 else common
