"""How much each covariate matters to the effect, judged by one quick regression."""

import torch

from proci_engine.data.covariates import MISSING_LEVEL
from proci_engine.data.sample import Sample
from proci_engine.runtime.seeds import Random
from proci_engine.stats.features import spline_blocks
from proci_engine.stats.omission import LeastSquares, Omission

MAX_ROWS, MAX_CELLS = 50_000, 10_000_000
KNOTS = 4
ROWS_A_CURVED_FEATURE = 20


def covariate_omissions(sample: Sample, weights: torch.Tensor) -> tuple[dict[str, Omission], LeastSquares]:
    """For the values of each covariate, with a curve where the rows allow one. Indicators of gaps always stay in."""
    rows = Random(0, "omissions").subset(len(sample), min(MAX_ROWS, MAX_CELLS // len(sample.features)))
    x, curved = sample.x[rows], len(rows) > ROWS_A_CURVED_FEATURE * len(sample.features)
    columns, blocks = list(x.T), dict[str, list[int]]()
    for position, feature in enumerate(sample.features):
        if feature.level != MISSING_LEVEL:
            curves = spline_blocks(x[:, position, None], KNOTS) if curved and not feature.two_valued else []
            added = list(curves[0].T) if curves else []
            blocks.setdefault(feature.column, []).extend([position, *range(len(columns), len(columns) + len(added))])
            columns += added
    fit = LeastSquares(torch.stack(columns, 1), sample.t[rows], sample.y[rows], weights[rows])
    return {column: fit.omitting(block) for column, block in blocks.items()}, fit
