"""The headline estimate, moved by the accepted confounders."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from proci_engine.confounders.baseline import Baseline
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.bias import Gaps, gaps
from proci_engine.confounders.draws import corner_quantiles, draw, evenly_spaced, middle_quantiles, spread_quantiles
from proci_engine.confounders.evidence import absorbing
from proci_engine.estimators.doubly_robust import as_risks
from proci_engine.estimators.estimate import Estimate
from proci_engine.stats.intervals import mixture_interval

AVERAGED_ROWS = 600  # the shift is a smooth average, which this many evenly spaced rows pin down


@dataclass(frozen=True)
class Adjustment:
    estimate: Estimate
    shifts: torch.Tensor  # of the effect, one a draw of the strengths
    kept: float  # the average share of the outcome strengths that the variance cap let through
    explained: float  # the average variance of the outcome that the confounders account for

    @property
    def capped(self) -> bool:
        return self.kept < 0.995


def adjust(baseline: Baseline, confounders: Sequence[Confounder]) -> Adjustment:
    """Remembered by its confounders, so that a click computes only what it changed."""
    ordered = tuple(sorted(confounders, key=lambda confounder: confounder.name))
    return baseline.memo.get(("adjustment", ordered), lambda: _adjust(baseline, ordered))


def _adjust(baseline: Baseline, confounders: Sequence[Confounder]) -> Adjustment:
    wider, stated = absorbing(baseline, confounders)
    if wider is not baseline:
        rest = adjust(wider, stated) if stated else Adjustment(wider.measured, baseline.sample.y.new_zeros(1), 1.0, 0.0)
        return replace(rest, shifts=rest.shifts + wider.measured.value - baseline.measured.value)
    quantiles = [spread_quantiles(confounder, baseline.seed) for confounder in confounders]
    arm_shifts, found = _arm_shifts(baseline, confounders, quantiles)
    measured, shifts = baseline.measured, arm_shifts.diff()[:, 0]
    low, high = mixture_interval(measured.value + shifts, measured.interval[1] - measured.value)
    risks = measured.risks and as_risks(shifts.new_tensor(measured.risks) + arm_shifts.mean(0))
    value = measured.value + float(shifts.mean())
    estimate = replace(measured, value=value, low=low, high=high, risks=risks, row_effects=None)
    return Adjustment(estimate, shifts, float(found.kept.mean()), float(found.explained.mean()))


def worst_case(baseline: Baseline, confounders: Sequence[Confounder]) -> tuple[float, float]:
    """The lowest and highest estimates, with every confounder at the least or most favourable corner of its ranges."""
    (baseline, confounders), extremes = absorbing(baseline, confounders), []
    for confounder in confounders:
        corners = corner_quantiles(confounder.belief)
        shifts = effect_shifts(baseline, [confounder], [corners])
        extremes.append(corners[torch.stack([shifts.argmin(), shifts.argmax()])])
    # Confounders dilute each other, so a draw from inside the ranges can lie beyond their separate corners.
    shifts = torch.cat([effect_shifts(baseline, confounders, extremes), adjust(baseline, confounders).shifts])
    return baseline.measured.value + float(shifts.min()), baseline.measured.value + float(shifts.max())


def effect_shifts(
    baseline: Baseline, confounders: Sequence[Confounder], quantiles: Sequence[torch.Tensor]
) -> torch.Tensor:
    """How far the effect moves at each row of the quantile tables."""
    return _arm_shifts(baseline, confounders, quantiles)[0].diff()[:, 0]


def row_effects(baseline: Baseline, confounders: Sequence[Confounder]) -> torch.Tensor:
    """Each row's modelled effect, with the confounders at the middle of their ranges."""
    baseline, confounders = absorbing(baseline, confounders)
    sample, effects = baseline.sample, baseline.measured.row_effects
    assert effects is not None
    if not confounders:
        return effects
    everyone = torch.arange(len(sample), device=effects.device)
    drawn = [draw(each.belief, middle_quantiles(each.belief), sample, everyone) for each in confounders]
    return effects + (1 - 2 * sample.t) * gaps(drawn, baseline.rows(everyone)).values[0]


def _arm_shifts(
    baseline: Baseline, confounders: Sequence[Confounder], quantiles: Sequence[torch.Tensor]
) -> tuple[torch.Tensor, Gaps]:
    """Draws by arm: how far the mean outcome without, and with, treatment moves."""
    sample = baseline.sample
    members = baseline.members.nonzero()[:, 0]
    rows = evenly_spaced(
        members[(sample.t + baseline.nuisance.propensity)[members].argsort(stable=True)], AVERAGED_ROWS
    )
    drawn = [draw(each.belief, table, sample, rows) for each, table in zip(confounders, quantiles, strict=True)]
    found = gaps(drawn, baseline.rows(rows))
    missing_arm = torch.stack([sample.t[rows], 1 - sample.t[rows]], 1)
    return found.values @ missing_arm / len(rows), found
