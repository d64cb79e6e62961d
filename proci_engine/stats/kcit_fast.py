"""A conditional independence test on random kernel features, linear in the rows."""

import math

import torch
from scipy.special import expm1, gammaincc, log1p

from proci_engine.runtime.seeds import Random
from proci_engine.stats.features import fourier, most_related, products, splines, standardise
from proci_engine.stats.intervals import by_cluster
from proci_engine.stats.ridge import fit_index, with_intercept

OUTCOME_FEATURES = 24
TREATMENT_FEATURES = 6
MAX_BASIS = 600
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
        self._basis = _orthonormal(_basis(z, t, two_valued, Random(seed, "kcit basis")))
        self._freedom = (1 - self._basis.square().sum(1)).clamp(min=0.05)
        self._t = self._residual(t if two_valued else _kernel_features(t, TREATMENT_FEATURES, Random(seed, "kcit t")))
        self._flipping = standardise(most_related(z, t, FLIPPING_COLUMNS).tanh())

    def _residual(self, values: torch.Tensor) -> torch.Tensor:
        return values - self._basis @ (self._basis.T @ values)

    def run(self, y: torch.Tensor) -> tuple[float, float]:
        """The statistic and p-value. A second part looks for a dependence whose sign flips with z and averages out."""
        residual = self._residual(_kernel_features(standardise(y), OUTCOME_FEATURES, Random(self._seed, "kcit y")))
        statistic, steady = self._test(_pairs(residual, self._t))
        _, flipping = self._test(_pairs(_pairs(residual[:, -y.shape[1] :], self._t[:, -1:]), self._flipping))
        # Sidak's rule, since the parts are all but independent.
        least = min(
            -expm1(log1p(-p) / share) for p, share in ((steady, 1 - FLIPPING_SHARE), (flipping, FLIPPING_SHARE))
        )
        return statistic, float(least)

    def _test(self, terms: torch.Tensor) -> tuple[float, float]:
        """Of the hypothesis that every column has mean zero."""
        statistic = float(terms.sum(0).square().sum()) / len(terms)
        # Fitting shrinks both residuals of a row by its leverage, but the sum of their products only once.
        units = by_cluster(terms / self._freedom.sqrt()[:, None], self._clusters)
        weights = torch.linalg.eigvalsh(units.T @ units / len(terms)).clamp(min=0)
        return statistic, _weighted_chi_square_tail(statistic, weights)


def _pairs(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    return (left[:, :, None] * right[:, None, :]).flatten(1)


def _kernel_features(x: torch.Tensor, count: int, random: Random) -> torch.Tensor:
    # The width comes from the spread and not the median distance, which is 0 for a rare or mostly-zero outcome.
    return torch.cat([fourier(x, count, math.sqrt(x.shape[1]), random) / math.sqrt(count / 2), x.clamp(-3, 3) / 2], 1)


def _basis(z: torch.Tensor, t: torch.Tensor, two_valued: bool, random: Random) -> torch.Tensor:
    """The basis grows with the rows, since a larger sample detects a smaller misfit. Simple terms come first."""
    rows = len(z)
    budget = int(min(rows / 5, 6 * math.sqrt(rows), MAX_BASIS))
    linear = most_related(z, t, rows // 2)
    blocks = [with_intercept(linear)]
    if two_valued and t.any():
        index = standardise(z @ fit_index(z, (t[:, 0] > 0).to(z.dtype), binary=True)[:, None])
        blocks.append(splines(index, 6))
    knots = 4 if rows < 1000 else 6 if rows < 20_000 else 9
    leading = most_related(z, t, int(math.sqrt(budget)) + 2)
    extras = [splines(most_related(z, t, budget // 2 // (knots - 2)), knots), products(leading)]
    room = budget - sum(block.shape[1] for block in extras)
    if room > 0:
        extras.append(fourier(leading.clamp(-4, 4), room, 1.5 * math.sqrt(leading.shape[1]), random))
    return torch.cat([*blocks, *extras], 1)


def _orthonormal(columns: torch.Tensor) -> torch.Tensor:
    values, vectors = torch.linalg.eigh(columns.T @ columns)
    independent = values > 1e-10 * values[-1]
    orthonormal: torch.Tensor = columns @ (vectors[:, independent] / values[independent].sqrt())
    return orthonormal


def _weighted_chi_square_tail(statistic: float, weights: torch.Tensor) -> float:
    """The Hall-Buckley-Eagleson approximation, which matches three moments."""
    mean, second, third = (float(weights.pow(power).sum()) for power in (1, 2, 3))
    if mean < 1e-10:
        return 1.0  # z determines t or y, so nothing is left to depend
    freedom = second**3 / third**2
    return float(gammaincc(freedom / 2, max(freedom + (statistic - mean) * math.sqrt(freedom / second), 0) / 2))
