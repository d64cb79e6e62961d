"""A conditional independence test on random kernel features, linear in the rows."""

import math

import torch
from scipy.special import expm1, gammaincc, log1p

from proci_engine.runtime.seeds import Random
from proci_engine.stats.features import best_pairs, fourier, most_related, products, side_by_side, standardise
from proci_engine.stats.intervals import by_cluster
from proci_engine.stats.kcit_basis import MULTIPLIED_COLUMNS, Span, span_of, standard

OUTCOME_FEATURES = 24
TREATMENT_FEATURES = 6
BENT_OUTCOMES = 3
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
        t, z = standard(t), standard(z)
        self._multiplied = most_related(z, t, MULTIPLIED_COLUMNS)
        self._span = span_of(z, t, two_valued, Random(seed, "kcit basis"))
        features = t if two_valued else _kernel_features(t, TREATMENT_FEATURES, Random(seed, "kcit t"))
        self._t = self._span.residual(features)
        self._flipping = standardise(most_related(z, t, FLIPPING_COLUMNS).tanh())

    def run(self, y: torch.Tensor) -> tuple[float, float]:
        """The statistic and p-value. A second part looks for a dependence whose sign flips with z and averages out."""
        width = y.shape[1]
        features = _kernel_features(standard(y), OUTCOME_FEATURES, Random(self._seed, "kcit y"))
        y = self._span.residual(features)
        # A product too faint in t to be chosen still misleads if it is strong in y.
        pairs = best_pairs(self._multiplied, y[:, -width:], min(OUTCOME_PRODUCTS, len(y) // 20), CLEAR_SCORE)
        bends = self._span.bends(*(each[:, -width:][:, :BENT_OUTCOMES] for each in (features, y)))
        wider = Span.of(side_by_side([products(self._multiplied, pairs), bends]), self._span)
        y, t, freedom = wider.own_residual(y), wider.own_residual(self._t), (1 - wider.leverage).clamp(min=0.05)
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
        weights = torch.linalg.eigvalsh((units.T @ units).double() / len(terms)).clamp(min=0)
        return statistic, _weighted_chi_square_tail(statistic, weights)


def _pairs(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    return (left[:, :, None] * right[:, None, :]).flatten(1)


def _kernel_features(x: torch.Tensor, count: int, random: Random) -> torch.Tensor:
    # The width comes from the spread and not the median distance, which is 0 for a rare or mostly-zero outcome.
    return side_by_side([fourier(x, count, math.sqrt(x.shape[1]), random) / math.sqrt(count / 2), x.clamp(-3, 3)])


def _weighted_chi_square_tail(statistic: float, weights: torch.Tensor) -> float:
    """The Hall-Buckley-Eagleson approximation, which matches three moments."""
    mean, second, third = (float(weights.pow(power).sum()) for power in (1, 2, 3))
    if mean < 1e-10:
        return 1.0  # z determines t or y, so nothing is left to depend
    freedom = second**3 / third**2
    return float(gammaincc(freedom / 2, max(freedom + (statistic - mean) * math.sqrt(freedom / second), 0) / 2))
