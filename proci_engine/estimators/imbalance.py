"""How far apart the arms lie in a network's representation: one number for each member of a stack."""

from collections.abc import Callable
from dataclasses import dataclass

import torch

SINKHORN_STEPS = 8
BLUR = 0.1  # the entropic regulariser, on distances whose mean square is about two
MASS_PRICE = 1.0  # ESCFR's kappa: lower lets more outliers go unmatched
OUTCOME_COST = 0.5  # ESCFR's gamma
LEAST_EXPONENT = -30.0  # smaller kernels become denormal numbers, which are very slow


@dataclass(frozen=True)
class Batch:
    represented: torch.Tensor  # members by arm by rows by width
    y: torch.Tensor  # arm by rows
    # Members by arm by rows: what each arm's head predicts for the other arm's rows. Computed only if called.
    counterfactuals: Callable[[], torch.Tensor]


Imbalance = Callable[[Batch], torch.Tensor]


def _scaled(represented: torch.Tensor) -> torch.Tensor:
    """With a total variance of one, so that a network cannot look balanced by shrinking."""
    centred = represented - represented.mean((1, 2), keepdim=True)
    return centred * (centred.square().mean((1, 2, 3), keepdim=True) * centred.shape[3] + 1e-8).rsqrt()


def squared_distances(one: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    norms = one.square().sum(2, keepdim=True) + other.square().sum(2)[:, None]
    return torch.baddbmm(norms, one, other.mT, alpha=-2)


@torch.no_grad()
def transport_plan(costs: torch.Tensor, mass_price: float | None = None, steps: int = SINKHORN_STEPS) -> torch.Tensor:
    """Sinkhorn's scaling between two even measures. With a price, mass may be dropped (Chizat et al. 2018)."""
    kernel = (costs / -BLUR).clamp_(min=LEAST_EXPONENT).exp_()
    power = 1.0 if mass_price is None else mass_price / (mass_price + BLUR)
    turned, count = kernel.mT.contiguous(), costs.shape[1]
    right = costs.new_ones(len(costs), 1, count)
    for _ in range(steps):
        left = torch.bmm(right, turned).mul_(count).pow_(-power)
        right = torch.bmm(left, kernel).mul_(count).pow_(-power)
    return kernel.mul_(left.mT).mul_(right)


def wasserstein(batch: Batch) -> torch.Tensor:
    """CFR-Wass (Shalit, Johansson and Sontag 2017). The plan is held fixed when differentiating."""
    distances = squared_distances(*_scaled(batch.represented).unbind(1)).clamp(min=1e-6).sqrt()
    return (transport_plan(distances) * distances).sum((1, 2))


def mean_discrepancy(batch: Batch) -> torch.Tensor:
    """CFR-MMD: the squared maximum mean discrepancy under a Gaussian kernel."""
    points = _scaled(batch.represented).flatten(1, 2)
    signs = points.new_tensor([-1, 1]).repeat_interleave(batch.y.shape[1]) / batch.y.shape[1]
    return (squared_distances(points, points) / -2).clamp(min=LEAST_EXPONENT).exp() @ signs @ signs


def calibrated_transport(batch: Batch) -> torch.Tensor:
    """ESCFR (Wang et al. 2023): unbalanced transport, in which two rows are close only if their outcomes agree too."""
    treated_if_not, untreated_if_so = batch.counterfactuals().unbind(1)
    untreated_y, treated_y = batch.y
    disagreement = (untreated_if_so[:, :, None] - treated_y).square() + (
        untreated_y[:, None] - treated_if_not[:, None]
    ).square()
    costs = squared_distances(*_scaled(batch.represented).unbind(1)) + OUTCOME_COST * disagreement
    return (transport_plan(costs, MASS_PRICE) * costs).sum((1, 2))
