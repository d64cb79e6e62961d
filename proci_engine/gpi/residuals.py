"""Whether a confounder that was left out still shows in the residuals."""

from dataclasses import dataclass

import torch
from scipy.special import stdtr
from scipy.stats import rankdata

from proci_engine.runtime.device import to_numpy, to_tensor
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.seeds import Random
from proci_engine.stats.arguments import MIN_ROWS
from proci_engine.stats.features import standardise
from proci_engine.stats.intervals import by_cluster

RESAMPLES = 400


@dataclass(frozen=True)
class Correlation:
    rho: float
    p_value: float
    rows: int


def rank_correlation(
    residuals: torch.Tensor, candidate: torch.Tensor, clusters: torch.Tensor | None, seed: int, name: str
) -> Correlation:
    """Spearman's, over the rows in which the candidate is known. With clusters, its error is from resampling them."""
    known = candidate.isfinite()
    if known.sum() < MIN_ROWS or len(candidate[known].unique()) < 2:
        raise InputError(f"{name} needs to vary, and to be known in {MIN_ROWS} of the rows in use. Choose another.")
    ranks = standardise(to_tensor(rankdata(to_numpy(torch.stack([residuals, candidate], 1)[known]), axis=0)))
    rows, products = len(ranks), ranks.prod(1)
    rho = float(products.sum()) / (rows - 1)
    error, freedom = (max(1 - rho**2, 0) / (rows - 2)) ** 0.5, rows - 2
    if clusters is not None:
        terms = torch.cat([torch.ones_like(products)[:, None], ranks, ranks.square(), products[:, None]], 1)
        sums, random = by_cluster(terms, clusters[known].unique(return_inverse=True)[1]), Random(seed, "resamples")
        totals = torch.stack([sums[(random.uniform(len(sums)) * len(sums)).long()].sum(0) for _ in range(RESAMPLES)])
        _, one, other, one_square, other_square, both = (totals / totals[:, :1]).T
        drawn = (both - one * other) / ((one_square - one**2) * (other_square - other**2)).sqrt()
        error, freedom = float(drawn[drawn.isfinite()].std().nan_to_num(1.0)), max(len(sums) - 1, 1)
    return Correlation(rho, float(2 * stdtr(freedom, -abs(rho) / max(error, 1e-12))), rows)
