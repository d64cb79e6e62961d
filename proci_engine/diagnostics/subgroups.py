"""The effect within groups of one covariate."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.comparison import Comparison
from proci_engine.confounders.imputer import Imputer
from proci_engine.data.columns import as_levels, as_numbers, distinct_levels, guess_kind, without_missing_codes
from proci_engine.data.sample import MIN_ARM_ROWS
from proci_engine.data.table import Table
from proci_engine.estimators.doubly_robust import doubly_robust
from proci_engine.runtime.device import to_numpy, to_tensor

MAX_GROUPS = 6


def subgroups(imputer: Imputer, table: Table, column: str, accepted: Sequence[Confounder]) -> list[Comparison]:
    """Groups with too few rows in either arm are left out."""
    baseline, sample = imputer.baseline, imputer.baseline.sample
    comparisons = []
    for label, members in _groups(baseline, table, column).items():
        among = to_tensor(members).bool()
        counted = among if baseline.population.estimand == "att" else among & baseline.population.rows
        if min(int((counted & (sample.t == arm)).sum()) for arm in (0, 1)) >= MIN_ARM_ROWS:
            measured = doubly_robust(sample, baseline.nuisance, baseline.population, among)
            adjusted = imputer.estimate(accepted, among) if accepted else None
            comparisons.append(
                Comparison(f"{label} ({int(measured.population.rows.sum()):,} rows)", measured, adjusted)
            )
    return comparisons


def _groups(baseline: Baseline, table: Table, column: str) -> dict[str, pd.Series]:
    variable = baseline.sample.study.variable(column)
    values = without_missing_codes(table.frame.loc[baseline.sample.row_ids, column], variable)
    if (variable.kind or guess_kind(values)) == "number" and values.nunique() > MAX_GROUPS:
        numbers = as_numbers(values)
        middle = float(np.nanmedian(numbers[to_numpy(baseline.population.rows)]))
        cut = f"{middle:,.0f}" if abs(middle) >= 1000 else f"{middle:.4g}"
        return {f"Up to {cut}": numbers <= middle, f"Over {cut}": numbers > middle}
    levels = as_levels(values)
    commonest = set(levels.value_counts().index[:MAX_GROUPS])
    return {f"{column} = {level}": levels == level for level in distinct_levels(levels) if level in commonest}
