import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as some
from scipy.special import expit
from scipy.stats import norm

from benchmarks.designs import OUTCOMES, simulate
from proci_engine import Bernoulli, Categorical, Link, Normal, Range, Study, run
from proci_engine.confounders.adjustment import adjust, row_effects, worst_case
from proci_engine.confounders.bias import solve_intercept
from proci_engine.confounders.posterior import impute
from proci_engine.diagnostics.tipping import tipping_points
from proci_engine.runtime.device import to_numpy, to_tensor
from tests.beliefs import confounder

THREE = Categorical(levels=("a", "b", "c"), shares=(0.5, 0.3, 0.2))


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_true_strengths_recover_the_true_effect(outcome):
    measured, adjusted = [], []
    for seed in range(8):
        simulation = simulate(outcome, 4000, seed)
        baseline = simulation.baseline()
        measured.append(baseline.measured.value / simulation.effect)
        adjusted.append(adjust(baseline, [simulation.confounder]).estimate.value / simulation.effect)
    assert np.mean(measured) > 1.6
    assert np.mean(adjusted) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("binary", "estimand"), [(False, "ate"), (True, "att")])
def test_three_families_together_with_overlap_recover_the_true_effect(binary, estimand):
    random, rows = np.random.default_rng(0), 40_000
    x, first, second = random.normal(size=(3, rows))
    amount = 0.6 * x + 0.8 * first
    trait = -0.5 * x + np.sqrt(0.75) * second > norm.ppf(0.7)
    kind = random.choice(3, rows, p=THREE.shares)
    t = random.random(rows) < expit(-0.5 + 0.8 * amount - trait + np.array([0, 1, -0.7])[kind])
    signal = 0.3 * x + 0.9 * amount - 1.2 * trait + np.array([0, 0.8, -1])[kind]
    y = random.random(rows) < expit(signal + 0.5 * t) if binary else signal + t + random.normal(size=rows)
    truth = (expit(signal + 0.5) - expit(signal))[t].mean() if binary else 1
    believed = [
        confounder(0.8, 0.9, Normal(), "amount", [Link(column="x", correlation=Range.exactly(0.6))]),
        confounder(
            -1, -1.2, Bernoulli(rate=Range.exactly(0.3)), "trait", [Link(column="x", correlation=Range.exactly(-0.5))]
        ),
        confounder([1, -0.7], [0.8, -1], THREE, "kind"),
    ]
    study = Study(treatment="t", outcome="y", covariates=("x",), estimand=estimand)
    result = run(pd.DataFrame({"x": x, "t": t, "y": y}), study, rounds=0, confounders=believed)
    assert abs(result.adjusted.value - truth) < 0.08 * abs(result.measured.value - truth)


@pytest.mark.parametrize("study", ["jobs", "nhefs"])
@pytest.mark.parametrize("strengths", [(0, 0), (1.5, 0), (0, 1.5)])
def test_a_confounder_lacking_either_strength_moves_nothing(request, study, strengths):
    baseline = request.getfixturevalue(study)
    found = adjust(baseline, [confounder(*strengths), confounder(*strengths, Normal(), "v")]).estimate
    assert (found.value, *found.interval) == pytest.approx(
        (baseline.measured.value, *baseline.measured.interval), abs=1e-5
    )


def test_undecided_beliefs_widen_the_interval_without_moving_it(nhefs):
    found = adjust(nhefs, [confounder((-1, 1), (-3, 3), name=name) for name in "uvwxy"]).estimate
    assert found.value == pytest.approx(nhefs.measured.value, abs=0.03)
    assert found.high - found.low > 1.2 * (nhefs.measured.high - nhefs.measured.low)


def test_the_worst_case_is_at_the_corners_of_the_ranges(nhefs):
    ends = [adjust(nhefs, [confounder(*corner)]).estimate.value for corner in ((1.5, 4), (0.5, 1))]
    assert worst_case(nhefs, [confounder((0.5, 1.5), (1, 4))]) == pytest.approx(ends, abs=1e-4)


def test_impossible_strengths_are_capped(nhefs):
    modest, huge, huger = (adjust(nhefs, [confounder(1, effect)]) for effect in (3, 100, 10_000))
    assert (modest.capped, huge.capped) == (False, True)
    assert huge.estimate.value == pytest.approx(huger.estimate.value)
    # A trait with a variance near 0.23 must then have an effect near sqrt(0.9 / 0.23) residual deviations.
    assert 100 * huge.kept == pytest.approx(np.sqrt(0.9 / 0.23) * nhefs.unexplained_spread, rel=0.03)


@pytest.mark.parametrize("study", ["jobs", "nhefs"])
def test_each_tipping_point_erases_the_estimate(request, study):
    baseline = request.getfixturevalue(study)
    points = tipping_points(baseline, baseline.measured.value)
    assert points
    for point in points:
        trait = confounder(np.log(point.odds_ratio), point.outcome_strength, Bernoulli(rate=Range.exactly(0.5)))
        assert abs(adjust(baseline, [trait]).estimate.value) < 0.02 * baseline.measured.value


def test_row_effects_average_to_the_adjusted_effect(linear):
    simulation, baseline = linear
    assert float(row_effects(baseline, [simulation.confounder]).mean()) == pytest.approx(1, abs=0.15)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(some.floats(0.01, 0.99), some.floats(-15, 15), some.floats(1e-4, 1 - 1e-4))
def test_the_solved_intercept_reproduces_its_target(rate, pull, target):
    intercept = float(solve_intercept(to_tensor([[1 - rate, rate]]), to_tensor([[0, pull]]), to_tensor([target])))
    assert (1 - rate) * expit(intercept) + rate * expit(intercept + pull) == pytest.approx(target, rel=1e-4)


@pytest.mark.parametrize("outcome", ["linear", "binary"])
def test_imputed_values_relate_to_treatment_and_outcome_as_the_hidden_ones_do(outcome):
    simulation = simulate(outcome, 6000, 9)
    frame, everyone = simulation.frame, to_tensor(np.arange(6000)).long()
    frame["imputed"] = to_numpy(impute(simulation.baseline(), [simulation.confounder], 5, everyone)["hidden"].mean(0))
    means = frame.groupby([frame["t"], frame["y"] > frame["y"].mean()])[["u", "imputed"]].mean()
    assert list(means["imputed"]) == pytest.approx(list(means["u"]), abs=0.04)


def test_imputed_values_keep_their_shares_and_their_links(nhefs):
    links = [Link(column="age", correlation=Range.exactly(0.7))]
    believed = [confounder([0, 0], [0, 0], THREE, "kind", links), confounder(0, 0, Normal(), "amount", links)]
    values = impute(nhefs, believed, 5, to_tensor(np.arange(len(nhefs.sample))).long())
    assert (values["kind"].long().flatten().bincount() / values["kind"].numel()).tolist() == pytest.approx(
        THREE.shares, abs=0.02
    )
    age = nhefs.sample.x[:, [feature.label for feature in nhefs.sample.features].index("age")]
    assert float(torch.corrcoef(torch.stack([values["amount"][0], age]))[0, 1]) == pytest.approx(0.7, abs=0.04)
