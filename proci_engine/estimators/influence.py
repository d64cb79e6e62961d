"""How much each covariate matters to the effect, judged by one quick regression."""

from collections.abc import Iterable
from functools import cached_property

import torch

from proci_engine.data.covariates import MISSING_LEVEL
from proci_engine.data.sample import Sample
from proci_engine.runtime.seeds import Random
from proci_engine.stats.components import unexplained
from proci_engine.stats.features import best_pairs, pairs_of, products, spline_blocks, standardise
from proci_engine.stats.omission import LeastSquares, Omission

MAX_ROWS, MAX_CELLS = 50_000, 10_000_000
KNOTS = 5
MULTIPLIED, CLEAR_SCORE = 200, 3.5
ROWS_A_CURVED_FEATURE = 20
ALIKE = 0.7  # correlation


class Influence:
    """With curves and clear products, where the rows allow. Indicators of gaps are never left out."""

    def __init__(self, sample: Sample, weights: torch.Tensor) -> None:
        most = min(MAX_ROWS, MAX_CELLS // len(sample.features))
        self.rows = sample.everyone if len(sample) <= most else sample.from_each_arm(most // 2, Random(0, "omissions"))
        x, t, y = sample.x[self.rows], sample.t[self.rows], sample.y[self.rows]
        self._owners = [None if feature.level == MISSING_LEVEL else feature.column for feature in sample.features]
        self._correlations = standardise(x).T @ standardise(x) / len(x)
        terms = [(column, {owner}) for column, owner in zip(x.T, self._owners, strict=True)]
        if len(x) > ROWS_A_CURVED_FEATURE * x.shape[1]:
            for column, owner in zip(x.split(1, 1), self._owners, strict=True):
                terms += [(curve, {owner}) for block in spline_blocks(column, KNOTS) for curve in block.T]
            terms += self._clear_products(x[:, :MULTIPLIED], [column for column, _ in terms], torch.stack([t, y], 1))
        self._made_of = [owners for _, owners in terms]
        self._design, self._t, self._y = torch.stack([column for column, _ in terms], 1), t, y
        stands_for = (sample.t.long().bincount() / t.long().bincount())[t.long()]
        self.fit = LeastSquares(self._design, t, y, weights[self.rows] * stands_for)
        self.columns = [owner for owner in dict.fromkeys(self._owners) if owner is not None]

    def _clear_products(
        self, x: torch.Tensor, columns: list[torch.Tensor], targets: torch.Tensor
    ) -> list[tuple[torch.Tensor, set[str | None]]]:
        pairs = best_pairs(x, unexplained(targets, torch.stack(columns, 1)), len(x) // 100, CLEAR_SCORE)
        owners = [{self._owners[place] for place in places} for places in pairs_of(x)[:, pairs].T.tolist()]
        return list(zip(products(x, pairs).T, owners, strict=True))

    def omitting(self, columns: Iterable[str]) -> Omission:
        names = set(columns)
        return self.fit.omitting([position for position, owners in enumerate(self._made_of) if owners & names])

    def alike(self) -> list[tuple[str, ...]]:
        """Covariates that stand in for each other, so that each alone looks idle."""
        groups: dict[str, set[str]] = {}
        for one, other in (self._correlations.abs() > ALIKE).nonzero().tolist():
            if (owner := self._owners[one]) is not None and (partner := self._owners[other]) is not None:
                groups.setdefault(owner, set()).add(partner)
        ordered = (tuple(column for column in self.columns if column in group) for group in groups.values())
        return [group for group in dict.fromkeys(ordered) if len(group) > 1]

    def excess_among(self, among: torch.Tensor) -> tuple[float, float]:
        """How much larger the effect looks in the rows of this mask than in the others, and its standard error."""
        slopes, variances = [], []
        missed_t, missed_y = self._missed.T
        for rows in (among[self.rows], ~among[self.rows]):
            t, y = missed_t[rows], missed_y[rows]
            size = t.square().sum().clamp(min=1e-12)
            slopes.append(t @ y / size)
            variances.append(
                t.square() @ ((y - slopes[-1] * t).square() + y.square().mean() / max(len(y), 1)) / size**2
            )
        return float(slopes[0] - slopes[1]), float(sum(variances)) ** 0.5

    @cached_property
    def _missed(self) -> torch.Tensor:
        return unexplained(torch.stack([self._t, self._y], 1), self._design)
