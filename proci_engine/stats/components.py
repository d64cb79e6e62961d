"""Regression on a wide matrix: its principal components, each shrunk as far as the evidence asks."""

from dataclasses import dataclass
from functools import cached_property

import torch

from proci_engine.runtime.seeds import Random
from proci_engine.stats.features import standardise
from proci_engine.stats.intervals import by_cluster
from proci_engine.stats.ridge import ridge, with_intercept

MOST_COMPONENTS = 256
ROWS_A_COMPONENT = 3
LEAST_SPREAD = 0.2
POWER_STEPS, SPARE_DIRECTIONS = 2, 16
TILTS = (-0.5, 0.0, 0.5, 1.0)  # how a slope's likely size goes with its component's variance
LOG_SIGNALS = (-2.5, 3.0, 45)  # explained over unexplained variance, as powers of ten


@dataclass(frozen=True)
class Components:
    """The main directions in which rows vary once `given` is held fixed. What only `given` moves is left out."""

    whole: torch.Tensor  # the standardised matrix, in single precision
    scores: torch.Tensor  # rows by components, the largest first
    within: torch.Tensor  # the same, less what `given` explains
    total_variance: float  # within, over all directions

    @cached_property
    def variances(self) -> torch.Tensor:
        return self.within.square().mean(0)

    @cached_property
    def major(self) -> torch.Tensor:
        """A mask of the components with at least average variance."""
        return self.variances >= 0.999 * self.total_variance / self.whole.shape[1]

    def gaps(self, contrast: torch.Tensor) -> torch.Tensor:
        """Each component's squared sum with these weights, less what chance gives it."""
        return (contrast @ self.scores).square() - self.variances * contrast.square().sum()

    def minor_gap(self, contrast: torch.Tensor) -> float:
        """The same, as a mean over all directions but the major ones."""
        gap = (contrast.float() @ self.whole).square().sum() - (contrast @ self.scores[:, self.major]).square().sum()
        by_chance = (self.total_variance - self.variances[self.major].sum()) * contrast.square().sum()
        return max(float(gap - by_chance), 0.0) / max(self.whole.shape[1] - int(self.major.sum()), 1)


def unexplained(values: torch.Tensor, given: torch.Tensor) -> torch.Tensor:
    """What least squares on `given` and an intercept leaves."""
    design = with_intercept(given)
    solver = (torch.linalg.pinv(design.T @ design, 1e-10, hermitian=True) @ design.T).to(values.dtype)
    return values - design.to(values.dtype) @ (solver @ values)


def components(wide: torch.Tensor, given: torch.Tensor, random: Random, most: int = MOST_COMPONENTS) -> Components:
    """By subspace iteration, which is linear in both rows and columns. torch's own would draw on the global seed."""
    whole = standardise(wide).float()
    within, count = unexplained(whole, given), max(1, min(most, len(wide) // ROWS_A_COMPONENT))
    # Scaled by their whole spread, columns would be weighted by how `given` moves them, which biases the gaps.
    spread = within.square().mean(0).sqrt().clamp(min=LEAST_SPREAD)
    whole, within = whole.div_(spread), within.div_(spread)
    basis = random.normal(wide.shape[1], min(count + SPARE_DIRECTIONS, wide.shape[1])).float()
    for _ in range(POWER_STEPS):
        basis = torch.linalg.qr(within.T @ (within @ basis)).Q
    spanned = (within @ basis).double()
    sizes, turn = torch.linalg.eigh(spanned.T @ spanned)
    turn = turn.flip(1)[:, : max(1, min(count, int((sizes > 1e-8 * sizes[-1]).sum())))]
    turn = turn * (1 - 2 * ((spanned @ turn).pow(3).sum(0) < 0))  # devices differ in the signs they pick
    return Components(whole, (whole @ basis).double() @ turn, spanned @ turn, float(within.square().sum()) / len(wide))


@dataclass(frozen=True)
class Prior:
    variances: torch.Tensor  # of each component's slope
    noise: float
    evidence: float  # the log Bayes factor against all slopes being zero


def likeliest_prior(within: torch.Tensor, y: torch.Tensor, clusters: torch.Tensor | None = None) -> Prior:
    """The greatest marginal likelihood on a grid, in closed form since the columns are orthogonal. `y` is centred."""
    sizes, rows = within.square().sum(0).clamp(min=1e-300), len(y)
    slopes = within.T @ y / sizes
    inflation = 1.0 if clusters is None else _design_effects(within, y - within @ slopes, clusters)
    total = (y.square().sum() - (slopes.square() * sizes * (1 - 1 / inflation)).sum()).clamp(min=1e-300)
    shapes, sizes = torch.stack([(sizes / sizes[0]) ** (1 + tilt) for tilt in TILTS]), sizes / inflation
    signals = torch.logspace(*LOG_SIGNALS, dtype=y.dtype, device=y.device)
    gains = (rows * signals[:, None, None] * shapes / shapes.sum(1, keepdim=True) / inflation).flatten(0, 1)
    left = (total - (gains / (1 + gains)) @ (slopes.square() * sizes)).clamp(min=1e-9 * total)
    evidence = (rows * (total / left).log() - gains.log1p().sum(1)) / 2
    best = int(evidence.argmax())
    noise = float(left[best]) / rows
    return Prior(noise * gains[best] / sizes, noise, float(evidence[best]))


def _design_effects(within: torch.Tensor, residuals: torch.Tensor, clusters: torch.Tensor) -> torch.Tensor:
    """How many times noisier each slope is for the shocks that a cluster's rows share."""
    counts, squares = clusters.bincount(), residuals.square().sum().clamp(min=1e-300)
    pairs = (counts * (counts - 1)).sum().clamp(min=1)
    shared = (by_cluster(residuals, clusters).square().sum() / squares - 1) * len(residuals) / pairs
    alike = by_cluster(within, clusters).square().sum(0) / within.square().sum(0).clamp(min=1e-300) - 1
    return 1 + shared.clamp(0, 1) * alike.clamp(min=0)


def shrunken_slopes(
    scores: torch.Tensor, given: torch.Tensor, y: torch.Tensor, train: torch.Tensor, prior: Prior
) -> tuple[torch.Tensor, torch.Tensor]:
    """For each column of the mask `train`: the components' slopes, and every row's whole prediction."""
    unit = (prior.variances / prior.noise).sqrt()  # on this scale every penalty is one
    design = torch.cat([with_intercept(given), scores * unit], 1)
    penalty = design.new_ones(design.shape[1], train.shape[1])
    penalty[: -len(unit)] = 1e-3
    fitted = ridge(design, y - y.mean(), train, penalty, binary=False).coefficients
    return fitted[-len(unit) :] * unit[:, None], y.mean() + design @ fitted
