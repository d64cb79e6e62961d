"""A conditional independence test on random kernel features, linear in the rows."""

import math

import torch
from scipy.special import expm1, gammaincc, log1p

from proci_engine.runtime.seeds import Random
from proci_engine.stats.features import best_pairs, fourier, most_related, products, spline_blocks, splines, standardise
from proci_engine.stats.intervals import by_cluster
from proci_engine.stats.ridge import fit_index, with_intercept

OUTCOME_FEATURES = 24
TREATMENT_FEATURES = 6
MAX_BASIS = 600
MAX_KNOTS = 30
BENT_OUTCOMES = 3
ROWS_A_TERM = 10
MULTIPLIED_COLUMNS = 80
OUTCOME_PRODUCTS, CLEAR_SCORE = 20, 2.5
FLIPPING_COLUMNS = 8
FLIPPING_SHARE = 0.25  # of the false alarms allowed


class FastTest:
    """Removes from t, once, all that z explains; any number of outcomes can then be tested against it.

    The regression is unpenalised on purpose: shrinkage leaves part of z in both residuals, which reads as dependence.
    """

    def __init__(self, t: torch.Tensor, z: torch.Tensor, seed: int, clusters: torch.Tensor | None = None) -> None:
        self._seed, self._clusters = seed, clusters
        two_valued = t.shape[1] == 1 and len(t.unique()) <= 2
        t, z = standardise(t), standardise(z)
        self._multiplied = most_related(z, t, MULTIPLIED_COLUMNS)
        self._basis = _basis(z, t, two_valued, Random(seed, "kcit basis"))
        features = t if two_valued else _kernel_features(t, TREATMENT_FEATURES, Random(seed, "kcit t"))
        self._t = _residual(features, self._basis)
        self._leverage = self._basis.square().sum(1)
        self._flipping = standardise(most_related(z, t, FLIPPING_COLUMNS).tanh())

    def run(self, y: torch.Tensor) -> tuple[float, float]:
        """The statistic and p-value. A second part looks for a dependence whose sign flips with z and averages out."""
        width = y.shape[1]
        features = _kernel_features(standardise(y), OUTCOME_FEATURES, Random(self._seed, "kcit y"))
        y = _residual(features, self._basis)
        # A product too faint in t to be chosen still misleads if it is strong in y.
        pairs = best_pairs(self._multiplied, y[:, -width:], min(OUTCOME_PRODUCTS, len(y) // 20), CLEAR_SCORE)
        bends = _bends(features[:, -width:][:, :BENT_OUTCOMES], self._basis, self._leverage)
        more = _orthonormal(_residual(torch.cat([products(self._multiplied, pairs), bends], 1), self._basis))
        y, t = _residual(y, more), _residual(self._t, more)
        freedom = (1 - self._leverage - more.square().sum(1)).clamp(min=0.05)
        statistic, steady = self._test(_pairs(y, t), freedom)
        _, flipping = self._test(_pairs(_pairs(y[:, -width:], t[:, -1:]), self._flipping), freedom)
        # Sidak's rule, since the parts are all but independent.
        shares = ((steady, 1 - FLIPPING_SHARE), (flipping, FLIPPING_SHARE))
        return statistic, float(min(-expm1(log1p(-p) / share) for p, share in shares))

    def _test(self, terms: torch.Tensor, freedom: torch.Tensor) -> tuple[float, float]:
        """Of the hypothesis that every column has mean zero."""
        statistic = float(terms.sum(0).square().sum()) / len(terms)
        # Fitting shrinks both residuals of a row by its leverage, but the sum of their products only once.
        units = by_cluster(terms / freedom.sqrt()[:, None], self._clusters)
        weights = torch.linalg.eigvalsh(units.T @ units / len(terms)).clamp(min=0)
        return statistic, _weighted_chi_square_tail(statistic, weights)


def _residual(values: torch.Tensor, basis: torch.Tensor) -> torch.Tensor:
    return values - basis @ (basis.T @ values)


def _pairs(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    return (left[:, :, None] * right[:, None, :]).flatten(1)


def _kernel_features(x: torch.Tensor, count: int, random: Random) -> torch.Tensor:
    # The width comes from the spread and not the median distance, which is 0 for a rare or mostly-zero outcome.
    return torch.cat([fourier(x, count, math.sqrt(x.shape[1]), random) / math.sqrt(count / 2), x.clamp(-3, 3)], 1)


def _basis(z: torch.Tensor, t: torch.Tensor, two_valued: bool, random: Random) -> torch.Tensor:
    """The basis grows with the rows, since a larger sample detects a smaller misfit. Simple terms come first."""
    rows = len(z)
    budget = int(min(rows / ROWS_A_TERM, 4 * math.sqrt(rows), MAX_BASIS))
    blocks = [with_intercept(most_related(z, t, rows // 2))]
    if two_valued and t.any():
        index = standardise(z @ fit_index(z, (t[:, 0] > 0).to(z.dtype), binary=True)[:, None])
        blocks.append(splines(index, 6))
    missed, multiplied = _residual(t, _orthonormal(torch.cat(blocks, 1))), most_related(z, t, MULTIPLIED_COLUMNS)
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
    basis = _orthonormal(torch.cat([*blocks, *extras], 1))
    return torch.cat([basis, _orthonormal(_residual(_bends(t[:, :1], basis, basis.square().sum(1)), basis))], 1)


def _bends(targets: torch.Tensor, basis: torch.Tensor, leverage: torch.Tensor) -> torch.Tensor:
    """Curves of what the basis predicts, since a chance, or a feature of y, bends with it. No row predicts itself."""
    return splines(
        targets - _residual(targets, basis) / (1 - leverage[:, None]).clamp(min=0.05), 4 if len(basis) < 4000 else 7
    )


def _orthonormal(columns: torch.Tensor) -> torch.Tensor:
    """Of columns on a standard scale. Directions that are mere rounding are dropped."""
    values, vectors = torch.linalg.eigh(columns.T @ columns)
    independent = values > 1e-8 * len(columns)
    orthonormal: torch.Tensor = columns @ (vectors[:, independent] / values[independent].sqrt())
    return orthonormal


def _weighted_chi_square_tail(statistic: float, weights: torch.Tensor) -> float:
    """The Hall-Buckley-Eagleson approximation, which matches three moments."""
    mean, second, third = (float(weights.pow(power).sum()) for power in (1, 2, 3))
    if mean < 1e-10:
        return 1.0  # z determines t or y, so nothing is left to depend
    freedom = second**3 / third**2
    return float(gammaincc(freedom / 2, max(freedom + (statistic - mean) * math.sqrt(freedom / second), 0) / 2))
