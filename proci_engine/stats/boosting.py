"""Boosted trees: on their own, or correcting a smooth fit. They run on the CPU, in scikit-learn."""

from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from proci_engine.runtime.cluster import fit_each
from proci_engine.runtime.device import to_numpy, to_tensor
from proci_engine.stats.features import ROWS_FOR_KNOTS
from proci_engine.stats.smooth import curved_scores
from proci_engine.stats.task import Task

Array = NDArray[Any]
MIN_BOOSTING_ROWS = 500
BINS = 255
NEWTON_STEPS = 4
LONG_STEP = 0.6  # in log odds. Where a chance is truly 0 or 1, each step moves it by about 1
LEAST_WEIGHT = 1e-4


def boosted(task: Task, folds: torch.Tensor) -> torch.Tensor:
    x, y, usable, fold_of = (to_numpy(values) for values in (task.x, task.y, task.usable, folds))
    held = [fold_of == fold for fold in np.unique(fold_of)]
    predictions = np.empty(len(y))
    fits = fit_each([partial(_from_scratch, x, y, usable & ~rows, rows, task.binary, task.large) for rows in held])
    for rows, found in zip(held, fits, strict=True):
        predictions[rows] = found
    return to_tensor(predictions)


def corrected(task: Task, folds: torch.Tensor) -> torch.Tensor:
    """Trees are left only what splines and products miss, so they stop after a few rounds instead of hundreds."""
    scores, x = to_numpy(curved_scores(task, folds, pairs=True)), _binned(task.x)
    y, usable, fold_of = (to_numpy(values) for values in (task.y, task.usable, folds))
    calls = [
        partial(_correction, x, y, usable & (fold_of != fold), fold_of == fold, own, task.binary, task.large)
        for fold, own in enumerate(scores.T)
    ]
    return task.held_out(to_tensor(np.stack(list(fit_each(calls)), 1)), folds)


def _binned(x: torch.Tensor) -> Array:
    """Once for all folds. Left to scikit-learn, binning weighted rows takes twenty times as long as the trees."""
    edges = x[:: 1 + len(x) // ROWS_FOR_KNOTS].sort(0).values
    edges = edges[torch.arange(BINS - 1, device=x.device) * len(edges) // (BINS - 1)].T.contiguous()
    bins = [torch.bucketize(column.contiguous(), own).byte() for column, own in zip(x.T, edges, strict=True)]
    return to_numpy(torch.stack(bins, 1))


def _too_few(y: Array) -> bool:
    return len(y) < MIN_BOOSTING_ROWS or bool((y != np.median(y)).sum() < 10)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _threads(large: bool) -> AbstractContextManager[Any]:
    """On a small table threads only wait for each other, and very long when another library has its own pool."""
    return _thread_pools().limit(limits=None if large else 1, user_api="openmp")


def _from_scratch(x: Array, y: Array, train: Array, held: Array, binary: bool, large: bool) -> Array:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    if _too_few(y[train]):
        return np.full(held.sum(), y[train].mean())
    model = (HistGradientBoostingClassifier if binary else HistGradientBoostingRegressor)(
        max_iter=200 if large else 30,
        learning_rate=0.15 if large else 0.2,
        max_leaf_nodes=16 if large else 6,
        max_bins=BINS if large else 63,
        l2_regularization=1.0,
        early_stopping=large,
        n_iter_no_change=5,
        random_state=0,
    )
    with _threads(large):
        model.fit(x[train], y[train])
        return model.predict_proba(x[held])[:, 1] if binary else model.predict(x[held])


def _move(model: Any, x: Array, step: int) -> Array:
    """Later steps gain too little to show in validation, so only their long moves, which are not noise, are taken."""
    moves = model.predict(x)
    return moves * (np.abs(moves) > LONG_STEP) if step else moves


def _correction(x: Array, y: Array, train: Array, held: Array, scores: Array, binary: bool, large: bool) -> Array:
    """scikit-learn's classifier cannot start from given log odds, so a regressor takes Newton's steps from them."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    scores = scores.copy()
    for step in range(0 if _too_few(y[train]) else NEWTON_STEPS):
        expected = expit(scores[train]) if binary else scores[train]
        weights = (expected * (1 - expected)).clip(LEAST_WEIGHT) if binary else None
        missed = y[train] - expected if weights is None else (y[train] - expected) / weights
        model = HistGradientBoostingRegressor(
            max_iter=200,
            learning_rate=0.3 if large else 0.1,
            max_leaf_nodes=16 if large else 6,
            min_samples_leaf=200 if large else 20,  # even splits find interactions that no single column shows
            l2_regularization=5.0,
            early_stopping=True,
            n_iter_no_change=10,
            tol=1e-4 * np.average(missed**2, weights=weights),
            random_state=step,
        )
        with _threads(large):
            model.fit(x[train], missed, weights)
            if step == 0 and model.validation_score_[-1] <= model.validation_score_[0]:
                break
            scores[held] += (moved := _move(model, x[held], step))
            if not binary or np.quantile(np.abs(moved), 0.99) < LONG_STEP:
                break
            scores[train] += _move(model, x[train], step)
    return scores
