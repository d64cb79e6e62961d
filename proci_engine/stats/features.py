"""Bases that let a linear fit follow curves and interactions."""

import math
from statistics import NormalDist

import torch

from proci_engine.runtime.seeds import Random

ROWS_FOR_KNOTS = 10_000


def standardise(x: torch.Tensor) -> torch.Tensor:
    """Columns with mean 0 and unit variance. A constant column becomes zeros."""
    if not x.numel():
        return x
    varies = x.amax(0) > x.amin(0)
    return torch.where(varies, (x - x.mean(0)) / x.std(0), 0.0)


def splines(x: torch.Tensor, knots: int) -> torch.Tensor:
    return torch.cat([x[:, :0], *spline_blocks(x, knots)], 1)


def spline_blocks(x: torch.Tensor, knots: int) -> list[torch.Tensor]:
    """The curved part of a natural cubic spline for each column that takes more than two values."""
    # Knots reach far into the tails: a misfit there touches few rows, but often the most confounded ones.
    reach = NormalDist().inv_cdf(1 - min(max(5 / len(x), 0.001), 0.05))
    levels = torch.special.ndtr(torch.linspace(-reach, reach, knots, dtype=x.dtype, device=x.device))
    bases = []
    for column in x.T:
        at = column[:: 1 + len(x) // ROWS_FOR_KNOTS].quantile(levels, interpolation="lower").unique()
        if len(at) > 2:
            cubes = (column[:, None] - at).clamp(min=0) ** 3
            slopes = (cubes[:, :-1] - cubes[:, -1:]) / (at[-1] - at[:-1])
            curves = slopes[:, :-1] - slopes[:, -1:]
            # Truncated cubics are nearly collinear, so a ridge penalty would treat them as one.
            together = torch.cat([torch.ones_like(column)[:, None], column[:, None], curves], 1)
            bases.append(torch.linalg.qr(together).Q[:, 2:] * math.sqrt(len(x)))
    return bases


def product_scores(x: torch.Tensor, residuals: torch.Tensor) -> torch.Tensor:
    """Pairs by columns of `residuals`: how many standard errors from zero each product's covariance with them lies."""
    left, right = pairs_of(x)
    tame = x.clamp(-4, 4)
    tame = tame - tame.mean(0)
    squares, scores = tame.square(), []
    for residual in residuals.T[..., None]:
        # The mean square joins each row's own, or a product that few rows have would look certain.
        noise = squares.T @ (squares * (residual.square() + residual.square().mean()) / 2)
        scores.append(((tame.T @ (tame * residual)).abs() / noise.clamp(min=1e-300).sqrt())[left, right])
    return torch.stack(scores, 1)


def pairs_of(x: torch.Tensor) -> torch.Tensor:
    """The left columns of all pairs, then the right ones."""
    return torch.triu_indices(x.shape[1], x.shape[1], 1, device=x.device)


def products(x: torch.Tensor, pairs: torch.Tensor) -> torch.Tensor:
    """Of the numbered pairs of columns, with outliers pulled in first."""
    left, right = pairs_of(x)[:, pairs]
    return standardise(x[:, left].clamp(-4, 4) * x[:, right].clamp(-4, 4))


def best_pairs(x: torch.Tensor, residuals: torch.Tensor, count: int, least_score: float = 0) -> torch.Tensor:
    """The numbers of up to `count` pairs whose products go most with any column of `residuals`."""
    scores = product_scores(x, residuals).amax(1)
    best = scores.topk(min(count, len(scores)))
    return best.indices[best.values > least_score]


def fourier(x: torch.Tensor, count: int, width: float, random: Random) -> torch.Tensor:
    """Random features whose inner product approximates a Gaussian kernel of that width."""
    # A few plain random frequencies can all come out low, so their sizes are spread evenly over the normal's quantiles.
    shape = (x.shape[1], (count + 1) // 2)
    quantiles = (random.uniform(*shape).argsort(1).double() + 0.5) / shape[1]
    angles = x @ (torch.special.ndtri((1 + quantiles) / 2) * random.normal(*shape).sign() / width)
    return torch.cat([angles.cos(), angles.sin()], 1)


def most_related(x: torch.Tensor, targets: torch.Tensor, count: int) -> torch.Tensor:
    """The `count` standardised columns that correlate most with any column of `targets`."""
    if x.shape[1] <= count:
        return x
    return x[:, (x.T @ standardise(targets)).abs().amax(1).topk(count).indices.sort().values]
