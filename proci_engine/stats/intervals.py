"""Standard errors and 95% intervals from per-row influence values."""

from collections.abc import Sequence
from statistics import fmean, variance

import torch
from scipy.special import ndtri, stdtrit

LEVEL = 0.95
UPPER = (1 + LEVEL) / 2
NORMAL_MARGIN = float(ndtri(UPPER))  # in standard errors
UNSEEN_OUTCOMES = 2


def by_cluster(values: torch.Tensor, clusters: torch.Tensor | None) -> torch.Tensor:
    """The sums of the independent units."""
    if clusters is None:
        return values
    return values.new_zeros(int(clusters.max()) + 1, *values.shape[1:]).index_add(0, clusters, values)


def margin(influence: torch.Tensor, clusters: torch.Tensor | None, extra_variance: float) -> float:
    """Half the interval's width, for an estimate whose error is the sum of `influence`."""
    influence = by_cluster(influence, clusters)
    units = max(int((influence != 0).sum()), 2)
    return float(stdtrit(units - 1, UPPER) * (influence.square().sum() * units / (units - 1) + extra_variance).sqrt())


def unseen_variance(residuals: torch.Tensor, weights: torch.Tensor) -> float:
    """What two more large outcomes in each arm would add, in the spirit of Agresti and Coull.

    An arm in which a rare event happens not to occur looks certain, and is not. The term vanishes as arms grow.
    `weights` is rows by arm, and sums to one in each.
    """
    squares = residuals[weights > 0].square()
    large_square = squares.square().sum() / squares.sum().clamp(min=1e-300)
    return float(UNSEEN_OUTCOMES * large_square * weights.square().sum(0).square().sum())


def rubin_margin(values: Sequence[float], half_widths: Sequence[float]) -> float:
    """Half the interval's width for the mean of estimates from several imputations (Rubin 1987)."""
    within = fmean((half_width / NORMAL_MARGIN) ** 2 for half_width in half_widths)
    between = (1 + 1 / len(values)) * variance(values)
    freedom = (len(values) - 1) * (1 + within / max(between, 1e-6 * within, 1e-300)) ** 2
    return float(stdtrit(freedom, UPPER) * (within + between) ** 0.5)


def mixture_interval(centres: torch.Tensor, half_width: float) -> tuple[float, float]:
    """The interval of an equal mixture of normal errors around `centres`, each with that margin."""
    tails = centres.new_tensor([1 - UPPER, UPPER])
    low, high = (centres.min() - half_width).repeat(2), (centres.max() + half_width).repeat(2)
    spread = max(half_width, 1e-300) / NORMAL_MARGIN
    for _ in range(50):
        middle = (low + high) / 2
        too_low = torch.special.ndtr((middle[:, None] - centres) / spread).mean(1) < tails
        low, high = torch.where(too_low, middle, low), torch.where(too_low, high, middle)
    return float(low[0]), float(high[1])
