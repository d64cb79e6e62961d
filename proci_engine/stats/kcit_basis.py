"""The functions of z that the fast test removes from both sides."""

import math
from dataclasses import dataclass
from functools import cached_property

import torch

from proci_engine.runtime.seeds import Random
from proci_engine.stats.features import (
    best_pairs,
    fit_splines,
    fourier,
    most_related,
    products,
    side_by_side,
    spline_blocks,
    splines,
    standardise,
)
from proci_engine.stats.ridge import ROWS_AT_ONCE, fit_index, with_intercept

MAX_BASIS, MAX_KNOTS = 600, 30
ROWS_A_TERM = 10
MULTIPLIED_COLUMNS = 80
LONG_ROWS = 20_000  # from here the terms are fewer, and are fitted in single precision
FEW_KNOTS, FINE_CURVES, CLEAR_PRODUCT = 5, 6, 2.0
EVENNESS = 0.75  # a fine curve has knots to spare for the tails, and a step is missed by the rows between two knots
ROUNDING = {torch.float64: 1e-8, torch.float32: 1e-4}  # a direction with less variance is dropped


@dataclass(frozen=True)
class Span:
    """Least squares on blocks of columns that have a standard scale. Each is fitted to what those before it leave."""

    columns: torch.Tensor
    whitening: torch.Tensor  # the columns times this are orthonormal
    earlier: "Span | None" = None

    @classmethod
    def of(cls, columns: torch.Tensor, earlier: "Span | None" = None) -> "Span":
        columns = earlier.residual(columns) if earlier else columns
        gram = torch.stack([(part.T @ part).double() for part in columns.split(ROWS_AT_ONCE)]).sum(0)
        values, vectors = torch.linalg.eigh(gram)
        independent = values > ROUNDING[columns.dtype] * len(columns)
        return cls(columns, vectors[:, independent] / values[independent].sqrt(), earlier)

    def own_residual(self, values: torch.Tensor) -> torch.Tensor:
        """Of values from which the earlier blocks are already removed."""
        slopes = self.whitening @ (self.whitening.T @ (values.T @ self.columns).T.double())
        return torch.addmm(values.T, slopes.T.to(values.dtype), self.columns.T, alpha=-1).T

    def residual(self, values: torch.Tensor) -> torch.Tensor:
        return self.own_residual(self.earlier.residual(values) if self.earlier else values)

    @cached_property
    def leverage(self) -> torch.Tensor:
        """Among very many rows it is so small that its mean will do."""
        rows, earlier = len(self.columns), self.earlier.leverage if self.earlier else 0
        if rows >= LONG_ROWS:
            return earlier + self.columns.new_full((rows,), self.whitening.shape[1] / rows)
        return earlier + (self.columns @ self.whitening).square().sum(1)

    def bends(self, targets: torch.Tensor, residuals: torch.Tensor) -> torch.Tensor:
        """Curves of what it predicts, since a chance, or a feature of y, bends with that. No row predicts itself."""
        predicted = targets - residuals / (1 - self.leverage[:, None]).clamp(min=0.05)
        return splines(predicted, 4 if len(targets) < 4000 else 7)


def standard(x: torch.Tensor) -> torch.Tensor:
    """In the precision that its length calls for. It is shifted first, or a large offset would take its digits."""
    if len(x) < LONG_ROWS:
        return standardise(x)
    turned = torch.cat([(part - x[0]).float().T for part in x.split(ROWS_AT_ONCE)], 1)
    return standardise(turned.T)


def span_of(z: torch.Tensor, t: torch.Tensor, two_valued: bool, random: Random) -> Span:
    """It grows with the rows, since a larger sample detects a smaller misfit."""
    span = Span.of(_terms(z, t, two_valued, random) if len(z) < LONG_ROWS else _few_terms(z, t, random))
    first = t[:, :1]
    return Span.of(span.bends(first, span.residual(first)), span)


def _terms(z: torch.Tensor, t: torch.Tensor, two_valued: bool, random: Random) -> torch.Tensor:
    """Simple terms come first."""
    rows = len(z)
    budget = int(min(rows / ROWS_A_TERM, 4 * math.sqrt(rows), MAX_BASIS))
    blocks = [with_intercept(most_related(z, t, rows // 2))]
    if two_valued and t.any():
        index = standardise(z @ fit_index(z, (t[:, 0] > 0).to(z.dtype), binary=True)[:, None])
        blocks.append(splines(index, 6))
    missed, multiplied = Span.of(torch.cat(blocks, 1)).residual(t), most_related(z, t, MULTIPLIED_COLUMNS)
    amounts = sum(len(column[:1000].unique()) > 2 for column in multiplied.T)
    knots = min(max(2 + budget // 2 // max(amounts, 1), 5 if rows < 4000 else 8), round(rows ** (1 / 3)) + 2, MAX_KNOTS)
    curves = sorted(spline_blocks(multiplied, knots), key=lambda block: -float((block.T @ missed).square().sum()))
    extras = [
        *curves[: max(budget // 2 // (knots - 2), 1)],
        products(multiplied, best_pairs(multiplied, missed, budget // 4)),
    ]
    room, leading = budget - sum(block.shape[1] for block in extras), most_related(z, t, math.isqrt(budget))
    if room > 0:
        extras.append(fourier(leading.clamp(-4, 4), room, 1.5 * math.sqrt(leading.shape[1]), random))
    return torch.cat([*blocks, *extras], 1)


def _few_terms(z: torch.Tensor, t: torch.Tensor, random: Random) -> torch.Tensor:
    """The time goes with the square of their number, so only the columns that t bends with get fine curves."""
    budget, multiplied = int(min(max(0.6 * math.sqrt(len(z)), 180), MAX_BASIS)), most_related(z, t, MULTIPLIED_COLUMNS)
    straight = side_by_side([torch.ones_like(t[:, :1]), z])
    missed = Span.of(straight).residual(t)
    curves = {spline.column: spline(multiplied) for spline in fit_splines(multiplied, FEW_KNOTS)}
    fine = sorted(curves, key=lambda column: -float((missed.T @ curves[column]).square().sum()))[:FINE_CURVES]
    most_knots = max(MAX_KNOTS, math.isqrt(len(z)) // 11)  # a step must be missed by less as the test sharpens
    knots, bent = min(2 + budget // 2 // max(len(fine), 1), most_knots), multiplied.T[fine].T
    curves |= {fine[spline.column]: spline(bent) for spline in fit_splines(bent, knots, EVENNESS)}
    blocks = [
        straight,
        *curves.values(),
        products(multiplied, best_pairs(multiplied, missed, budget // 4, CLEAR_PRODUCT)),
    ]
    steepest = (t.T @ multiplied).abs().amax(0).argsort(descending=True)[:FINE_CURVES].tolist()
    leading = multiplied.T[sorted({*fine, *steepest})].T.clamp_(-4, 4)
    room = max(budget - sum(block.shape[1] for block in blocks), budget // 5)
    blocks.append(fourier(leading, room, math.sqrt(leading.shape[1]), random))
    return side_by_side(blocks)
