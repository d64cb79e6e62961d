import numpy as np
import pytest
import torch
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression, Ridge

from proci_engine.runtime.device import to_numpy, to_tensor
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import Random
from proci_engine.stats.boosting import corrected
from proci_engine.stats.crossfit import cross_fit, make_folds
from proci_engine.stats.intervals import mixture_interval
from proci_engine.stats.learners import LEARNERS
from proci_engine.stats.ridge import ridge, with_intercept
from proci_engine.stats.task import Task


@pytest.mark.parametrize("binary", [False, True])
def test_each_fold_equals_scikit_learn_on_its_own_rows(binary):
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 6))
    y = x @ [2, -1, 0, 0, 1, 0] + random.logistic(size=400)
    y = (y > 1).astype(float) if binary else y
    train = np.arange(400)[:, None] % 4 != np.arange(4)
    found = ridge(
        with_intercept(to_tensor(x)),
        to_tensor(y),
        to_tensor(train).bool(),
        to_tensor([[1e-9] * 4] + [[2] * 4] * 6),
        binary,
    )
    for fold in range(4):
        model = (LogisticRegression(C=0.5, tol=1e-10) if binary else Ridge(2)).fit(x[train[:, fold]], y[train[:, fold]])
        assert to_numpy(found.coefficients[:, fold]) == pytest.approx(
            np.append(model.intercept_, model.coef_), abs=0.005
        )


def fitted(signal):
    x = Random(0).normal(2000, 20)
    y = signal(x) + Random(1).normal(2000)
    task = Task(x, y, False, torch.ones_like(y, dtype=torch.bool))
    return x, y, cross_fit(task, [make_folds(0 * y, None, Random(2))], Progress())


def test_curves_and_interactions_are_learnt_among_idle_columns():
    def signal(x):
        return 2 * x[:, 0].sin() + x[:, 1] * x[:, 2]

    x, _, fit = fitted(signal)
    assert (fit.predictions - signal(x)).square().mean() < 0.08
    assert sum(fit.weights.values()) == pytest.approx(1)


def test_noise_cannot_be_predicted_because_no_row_trains_its_own_model():
    _, y, fit = fitted(lambda x: 0)
    assert torch.corrcoef(torch.stack([y, fit.predictions]))[0, 1] < 0.05


def test_folds_keep_clusters_whole_and_share_out_the_treated():
    clusters = to_tensor(np.arange(500) // 10).long()
    t = (clusters < 10).double()
    folds = make_folds(t, clusters, Random(0))
    assert (folds.view(50, 10).diff() == 0).all()
    assert folds[t == 1].bincount().tolist() == [20] * 5


def test_the_mixture_interval_matches_simulation():
    centres = np.array([0.0, 0.2, 3.0])
    draws = centres.repeat(300_000) + np.random.default_rng(0).normal(size=900_000)
    assert mixture_interval(to_tensor(centres), norm.ppf(0.975)) == pytest.approx(
        np.quantile(draws, [0.025, 0.975]), abs=0.02
    )


@pytest.mark.parametrize("binary", [False, True])
def test_on_a_long_table_trees_learn_the_corner_that_curves_and_products_miss(binary):
    x = Random(0).normal(45_000, 6)
    corner = (x[:, :3] > 0).all(1)
    truth = (x[:, 3].sin() + 1) * ~corner / 3 if binary else 2 * corner + x[:, 3].sin()
    y = (Random(1).uniform(len(x)) < truth).double() if binary else truth + Random(1).normal(len(x))
    task, folds = Task(x, y, binary, x[:, 4] < 1), make_folds(0 * y, None, Random(2), 3)
    with_trees, without = (learner(task, folds) for learner in (corrected, LEARNERS["interactions"]))
    assert (with_trees - truth).square().mean() < (without - truth).square().mean() / 2
    if binary:  # a lack of overlap must show about as plainly as it does to trees alone
        assert with_trees[corner].median() < 1.25 * LEARNERS["boosting"](task, folds)[corner].median()


def test_a_long_table_leaks_no_row_into_its_own_prediction():
    x, y = Random(0).normal(45_000, 6), Random(1).normal(45_000)
    folds, everyone = make_folds(0 * y, None, Random(2), 3), torch.ones(45_000, dtype=torch.bool)
    y = y + (x[:, :3] > 0).all(1)
    before, after = (corrected(Task(x, each, False, everyone), folds) for each in (y, y + 3 * x[:, 5] * (folds == 0)))
    assert (
        abs(((after - before) * x[:, 5])[folds == 0].mean())
        < 0.01
        < 1
        < ((after - before) * x[:, 5])[folds == 1].mean()
    )
