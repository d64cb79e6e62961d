"""Standard errors and 95% intervals from per-row influence values."""

import torch
from scipy.special import ndtri, stdtrit

LEVEL = 0.95
UPPER = (1 + LEVEL) / 2


def margin(influence: torch.Tensor, clusters: torch.Tensor | None) -> float:
    """Half the interval's width, for an estimate whose error is the sum of `influence`."""
    if clusters is not None:
        influence = influence.new_zeros(int(clusters.max()) + 1).index_add(0, clusters, influence)
    units = max(int((influence != 0).sum()), 2)
    return float(stdtrit(units - 1, UPPER) * (influence.square().sum() * units / (units - 1)).sqrt())


def mixture_interval(centres: torch.Tensor, half_width: float) -> tuple[float, float]:
    """The interval of an equal mixture of normal errors around `centres`, each with that margin."""
    tails = centres.new_tensor([1 - UPPER, UPPER])
    low, high = (centres.min() - half_width).repeat(2), (centres.max() + half_width).repeat(2)
    spread = max(half_width, 1e-300) / float(ndtri(UPPER))
    for _ in range(50):
        middle = (low + high) / 2
        too_low = torch.special.ndtr((middle[:, None] - centres) / spread).mean(1) < tails
        low, high = torch.where(too_low, middle, low), torch.where(too_low, high, middle)
    return float(low[0]), float(high[1])
