"""How much each covariate matters to the effect, judged by one quick regression."""

import torch

from proci_engine.data.covariates import MISSING_LEVEL
from proci_engine.data.sample import Sample
from proci_engine.runtime.seeds import Random
from proci_engine.stats.features import best_pairs, pairs_of, products, spline_blocks
from proci_engine.stats.omission import LeastSquares, Omission
from proci_engine.stats.ridge import with_intercept

MAX_ROWS, MAX_CELLS = 50_000, 10_000_000
KNOTS = 5
MULTIPLIED, CLEAR_SCORE = 200, 3.5
ROWS_A_CURVED_FEATURE = 20


def covariate_omissions(sample: Sample, weights: torch.Tensor) -> tuple[dict[str, Omission], LeastSquares]:
    """For each covariate, with curves and clear products where the rows allow. Indicators of gaps always stay."""
    rows = Random(0, "omissions").subset(len(sample), min(MAX_ROWS, MAX_CELLS // len(sample.features)))
    x, curved = sample.x[rows], len(rows) > ROWS_A_CURVED_FEATURE * len(sample.features)
    columns, blocks = list(x.T), dict[str, list[int]]()
    for position, feature in enumerate(sample.features):
        if feature.level != MISSING_LEVEL:
            curves = spline_blocks(x[:, position, None], KNOTS) if curved and not feature.two_valued else []
            added = list(curves[0].T) if curves else []
            blocks.setdefault(feature.column, []).extend([position, *range(len(columns), len(columns) + len(added))])
            columns += added
    t, y = sample.t[rows], sample.y[rows]
    if curved:
        owners = [feature.column for feature in sample.features[:MULTIPLIED]]
        design, targets = with_intercept(torch.stack(columns, 1)), torch.stack([t, y], 1)
        missed = targets - design @ (torch.linalg.pinv(design.T @ design, 1e-10, hermitian=True) @ (design.T @ targets))
        pairs = best_pairs(x[:, :MULTIPLIED], missed, len(rows) // 100, CLEAR_SCORE)
        for product, places in zip(
            products(x[:, :MULTIPLIED], pairs).T, pairs_of(x[:, :MULTIPLIED])[:, pairs].T, strict=True
        ):
            for column in {owners[place] for place in places} & set(blocks):
                blocks[column].append(len(columns))
            columns.append(product)
    fit = LeastSquares(torch.stack(columns, 1), t, y, weights[rows])
    return {column: fit.omitting(block) for column, block in blocks.items()}, fit
