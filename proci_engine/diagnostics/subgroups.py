"""The effect within groups of one covariate, and whether the groups differ by more than chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import chdtrc

from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.comparison import Comparison
from proci_engine.confounders.imputer import LEVEL, Imputer
from proci_engine.data.columns import as_levels, distinct_levels, guess_kind, middle_of
from proci_engine.data.thresholds import Threshold
from proci_engine.estimators.doubly_robust import arm_weights, doubly_robust
from proci_engine.estimators.estimate import Estimate
from proci_engine.runtime.device import to_numpy, to_tensor
from proci_engine.stats.intervals import NORMAL_MARGIN

MAX_GROUPS = 6
TESTED_COVARIATES = 12


@dataclass(frozen=True)
class Split:
    column: str
    groups: dict[str, Estimate]  # from measured covariates; those with too few rows in either arm are left out
    p_value: float | None  # of equal effects, multiplied by the number of covariates that could have been tried

    @property
    def differs(self) -> bool:
        return self.p_value is not None and self.p_value < LEVEL


def split_by(baseline: Baseline, column: str) -> Split:
    def compute() -> Split:
        sample, population = baseline.sample, baseline.population
        used = arm_weights(sample, baseline.nuisance, population).sum(1) > 0
        groups = {
            label: doubly_robust(sample, baseline.nuisance, population, among)
            for label, among in _groups(baseline, column).items()
            if sample.can_compare(among & used)
        }
        p_value = min(1.0, _equal_effects(list(groups.values())) * len(sample.covariates)) if len(groups) > 1 else None
        return Split(column, groups, p_value)

    return baseline.memo.get(("split", column), compute)


def sharpest_split(baseline: Baseline) -> Split:
    """Of many covariates, only those that go most with the rows' own effects are tested."""
    sample, weights = baseline.sample, arm_weights(baseline.sample, baseline.nuisance, baseline.population)
    target = baseline.members / baseline.members.sum()
    effects = baseline.nuisance.outcomes.diff()[:, 0] - baseline.measured.value
    scores = target * effects + (weights / weights.sum(0)).diff()[:, 0] * baseline.residuals
    ranked = dict.fromkeys(sample.features[i].column for i in (scores @ sample.x).abs().argsort(descending=True))
    splits = [split_by(baseline, column) for column in list(ranked)[:TESTED_COVARIATES]]
    return min(splits, key=lambda split: 2 if split.p_value is None else split.p_value)


def subgroups(imputer: Imputer, split: Split, accepted: Sequence[Confounder]) -> list[Comparison]:
    def compute() -> list[Comparison]:
        members = _groups(imputer.baseline, split.column)
        return [
            Comparison(
                f"{label} ({int(measured.population.rows.sum()):,} rows)",
                measured,
                imputer.estimate(accepted, members[label]) if accepted else None,
            )
            for label, measured in split.groups.items()
        ]

    return imputer.baseline.memo.get(("subgroups", split.column, tuple(accepted)), compute)


def _equal_effects(estimates: list[Estimate]) -> float:
    """Cochran's Q."""
    values = np.array([each.value for each in estimates])
    precisions = np.array([NORMAL_MARGIN / max(each.interval[1] - each.value, 1e-100) for each in estimates]) ** 2
    return float(chdtrc(len(values) - 1, precisions @ (values - np.average(values, weights=precisions)) ** 2))


def _groups(baseline: Baseline, column: str) -> dict[str, torch.Tensor]:
    values = baseline.sample.frame[column]
    if (
        baseline.sample.study.variable(column).kind or guess_kind(values)
    ) == "number" and values.nunique() > MAX_GROUPS:
        lower = Threshold("<=", middle_of(values[to_numpy(baseline.population.rows)]))
        groups = {f"{column} {side.words}": side.passes(values) for side in (lower, lower.opposite)}
    else:
        levels = as_levels(values)
        commonest = set(levels.value_counts().index[:MAX_GROUPS])
        groups = {f"{column} = {level}": levels == level for level in distinct_levels(levels) if level in commonest}
    return {label: to_tensor(members).bool() for label, members in groups.items()}
