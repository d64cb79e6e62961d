"""Bases that let a linear fit follow curves and interactions."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import torch

from proci_engine.runtime.seeds import Random
from proci_engine.stats.ridge import ROWS_AT_ONCE

ROWS_FOR_KNOTS = 10_000
ROWS_FOR_MIXING = 40_000  # past this, the rows that gave the knots serve


def standardise(x: torch.Tensor) -> torch.Tensor:
    """Columns with mean 0 and unit variance. A constant column becomes zeros."""
    if not x.numel():
        return x
    varies = x.amax(0) > x.amin(0)
    return (x - x.mean(0)).div_(x.std(0).where(varies, torch.inf)).add_(0.0)  # the sum takes the sign off zeros


@dataclass(frozen=True)
class Spline:
    """The curved part of a natural cubic spline in one column, as uncorrelated features of unit variance."""

    column: int
    knots: torch.Tensor
    mixing: torch.Tensor

    @property
    def width(self) -> int:
        return self.mixing.shape[1]

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        turned = x.new_empty(self.width, len(x))
        for part, values in zip(turned.split(ROWS_AT_ONCE, 1), x[:, self.column].split(ROWS_AT_ONCE), strict=True):
            part.copy_(self.mixing.T @ _powers(values.double(), self.knots))
        return turned.T


def _powers(values: torch.Tensor, knots: torch.Tensor) -> torch.Tensor:
    """Features by rows: one, the value, and its truncated cube at each knot."""
    return torch.cat([torch.ones_like(values)[None], values[None], (values - knots[:, None]).clamp_(min=0).pow_(3)])


def fit_splines(x: torch.Tensor, knots: int, evenness: float = 0.0) -> list[Spline]:
    """One for each column that takes more than two values. With `evenness` 1, knots have equal rows between them."""
    # Knots reach far into the tails: a misfit there touches few rows, but often the most confounded ones.
    reach = NormalDist().inv_cdf(1 - min(max(5 / len(x), 0.001), 0.05))
    levels = torch.special.ndtr(torch.linspace(-reach, reach, knots, dtype=torch.float64, device=x.device))
    levels = levels.lerp(torch.linspace(float(levels[0]), float(levels[-1]), knots).to(levels), evenness)
    seen, found = x[:: 1 + len(x) // ROWS_FOR_KNOTS].double(), []
    ordered = seen.T.sort().values[:, (levels * (len(seen) - 1)).long()]
    for column, at in enumerate(map(torch.unique, ordered)):
        if len(at) > 2:
            unit = torch.eye(len(at) + 2, dtype=at.dtype, device=x.device)
            slopes = (unit[:, 2:-1] - unit[:, -1:]) / (at[-1] - at[:-1])
            natural = torch.cat([unit[:, :2], slopes[:, :-1] - slopes[:, -1:]], 1)
            mixing = _decorrelating(
                _powers((x if len(x) < ROWS_FOR_MIXING else seen)[:, column].double(), at).T, natural
            )[:, 2:]
            found += [Spline(column, at, mixing)] if mixing.numel() else []
    return found


def _decorrelating(powers: torch.Tensor, mixing: torch.Tensor) -> torch.Tensor:
    """Truncated cubics are nearly collinear, so a ridge penalty would treat them as one. Mere rounding is dropped."""
    triangle = torch.linalg.qr(powers @ mixing, mode="r").R
    distinct = triangle.diagonal().abs() > 1e-10 * triangle.norm(dim=0)
    if not distinct.all():
        return _decorrelating(powers, mixing[:, distinct])
    return torch.linalg.solve_triangular(triangle, mixing, upper=True, left=False) * math.sqrt(len(powers))


def spline_blocks(x: torch.Tensor, knots: int) -> list[torch.Tensor]:
    return [spline(x) for spline in fit_splines(x, knots)]


def side_by_side(blocks: list[torch.Tensor]) -> torch.Tensor:
    """Stored column by column, as the blocks are, which spares turning each."""
    return torch.cat([block.T for block in blocks]).T


def splines(x: torch.Tensor, knots: int) -> torch.Tensor:
    return side_by_side([x[:, :0], *spline_blocks(x, knots)])


def product_scores(x: torch.Tensor, residuals: torch.Tensor) -> torch.Tensor:
    """Pairs by columns of `residuals`: how many standard errors from zero each product's covariance with them lies."""
    left, right = pairs_of(x)
    centre, squared = x.clamp(-4, 4).mean(0), residuals.square()
    # The mean square joins each row's own, or a product that few rows have would look certain.
    weights = (squared + squared.mean(0)) / 2
    sums, noise = x.new_zeros(2, residuals.shape[1], x.shape[1], x.shape[1])
    for part, own, weight in zip(*(each.split(ROWS_AT_ONCE) for each in (x, residuals, weights)), strict=True):
        tame = part.clamp(-4, 4) - centre
        squares = tame.square()
        for column in range(residuals.shape[1]):
            sums[column].addmm_(tame.T, tame * own[:, column, None])
            noise[column].addmm_(squares.T, squares * weight[:, column, None])
    return (sums.abs() / noise.clamp(min=torch.finfo(x.dtype).tiny).sqrt())[:, left, right].T


def pairs_of(x: torch.Tensor) -> torch.Tensor:
    """The left columns of all pairs, then the right ones."""
    return torch.triu_indices(x.shape[1], x.shape[1], 1, device=x.device)


def products(x: torch.Tensor, pairs: torch.Tensor) -> torch.Tensor:
    """Of the numbered pairs of columns, with outliers pulled in first."""
    left, right = pairs_of(x)[:, pairs]
    return standardise(x.T[left].clamp_(-4, 4).mul_(x.T[right].clamp_(-4, 4)).T)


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
    angles = (torch.special.ndtri((1 + quantiles) / 2) * random.normal(*shape).sign() / width).to(x.dtype).T @ x.T
    return torch.cat([angles.cos(), angles.sin_()]).T


def most_related(x: torch.Tensor, targets: torch.Tensor, count: int) -> torch.Tensor:
    """The `count` standardised columns that correlate most with any column of `targets`."""
    if x.shape[1] <= count:
        return x
    return x[:, (x.T @ standardise(targets)).abs().amax(1).topk(count).indices.sort().values]
