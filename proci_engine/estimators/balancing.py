"""The last step before weighting: making the arms alike in whatever visibly drives the outcome.

Both regressions shrink towards no effect, so both miss the same part of each confounder, and their errors add up to a
bias of half a standard error in a small study. Refitting the chance of treatment on those terms, all but unshrunk,
removes it.
"""

import torch

from proci_engine.data.sample import Sample
from proci_engine.runtime.seeds import Random
from proci_engine.stats.features import best_pairs, most_related, products, side_by_side, spline_blocks, standardise
from proci_engine.stats.ridge import design_precision, fit_index, refine_chances

SEARCHED_ROWS, SEARCHED_COLUMNS = 20_000, 80
KNOTS = 6
CLEAR_CURVE = 9.0  # chi-square
CLEAR_PRODUCT, MAX_PRODUCTS = 2.8, 20
LEAST_PENALTY = 2.0
ROWS_A_TERM = 4  # of the smaller arm; more terms than that are shrunk, or they would separate the arms by chance


def balancing_chances(
    sample: Sample, known: torch.Tensor, propensity: torch.Tensor, expected: torch.Tensor
) -> torch.Tensor:
    """`expected` is each row's modelled outcome, which brings in what only the trees found."""
    dtype = design_precision(len(sample))
    straight = [torch.ones_like(expected[:, None]), sample.x, standardise(expected[:, None])]
    design = side_by_side([*(each.to(dtype) for each in straight), *_clear_terms(sample, known, dtype)])
    smaller = float(min(sample.t[known].sum(), (1 - sample.t[known]).sum()))
    penalty = max(LEAST_PENALTY, ROWS_A_TERM * (design.shape[1] - 1) - smaller)
    return refine_chances(design, sample.t, known, propensity, penalty)


def _clear_terms(sample: Sample, known: torch.Tensor, dtype: torch.dtype) -> list[torch.Tensor]:
    """The curves and products that a straight regression of the outcome clearly misses."""
    rows = known.nonzero()[:, 0]
    rows = rows[Random(0, "balancing").subset(len(rows), SEARCHED_ROWS)]
    straight, y = torch.cat([sample.x[rows], sample.t[rows, None]], 1), sample.y[rows]
    missed = standardise((y - straight @ fit_index(straight, y, binary=False))[:, None])
    x = most_related(sample.x, sample.y[:, None] * known[:, None], SEARCHED_COLUMNS)
    curved = [
        position
        for position, column in enumerate(x[rows].split(1, 1))
        for block in spline_blocks(column, KNOTS)
        if (block.T @ missed).square().sum() > CLEAR_CURVE * len(rows)
    ]
    pairs, x = best_pairs(x[rows], missed, MAX_PRODUCTS, CLEAR_PRODUCT), x.to(dtype)
    return [*spline_blocks(x[:, curved], KNOTS), products(x, pairs)]
