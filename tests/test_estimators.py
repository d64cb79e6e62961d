from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from benchmarks.designs import STUDY, simulate
from proci_engine import InputError, Study, run
from proci_engine.analysis.catalogue import example_file
from proci_engine.analysis.examples import describe_example
from proci_engine.estimators.doubly_robust import doubly_robust
from proci_engine.estimators.population import choose_population
from proci_engine.estimators.registry import ESTIMATORS, HEADLINE
from proci_engine.runtime.device import to_numpy
from proci_engine.stats.intervals import rubin_margin
from tests.conftest import example_baseline


def test_nhefs_gives_the_textbook_weight_gain(nhefs):
    assert (nhefs.measured.estimand, len(nhefs.sample)) == ("ate", 1566)
    assert 3.0 < nhefs.measured.value < 4.0


def test_jobs_falls_back_to_the_treated_and_covers_the_experiment(jobs):
    assert jobs.measured.estimand == "att"
    assert jobs.measured.low < 0.078 < jobs.measured.high
    assert jobs.measured.risks[1] == pytest.approx(230 / 297)
    assert "not for everyone" in jobs.population.warnings[0]


def test_an_explicit_estimand_is_kept_with_a_warning():
    population = example_baseline("jobs", estimand="ate").population
    assert population.estimand == "ate"
    assert "extrapolation" in population.warnings[0]


@pytest.mark.parametrize("estimand", ["ate", "att"])
def test_the_headline_equals_the_textbook_formula_on_the_same_fits(linear, estimand):
    _, baseline = linear
    sample, nuisance = baseline.sample, baseline.nuisance
    t, y, e, m0, m1 = map(to_numpy, (sample.t, sample.y, nuisance.balancing, *nuisance.outcomes.T))
    if estimand == "ate":
        scores = m1 - m0 + t * (y - m1) / e - (1 - t) * (y - m0) / (1 - e)
        errors = scores - scores.mean()
    else:
        scores = (t - (1 - t) * e / (1 - e)) * (y - m0) / t.mean()
        errors = scores - t / t.mean() * scores.mean()
    found = doubly_robust(sample, nuisance, choose_population(sample.t, nuisance.propensity, estimand))
    assert found.value == pytest.approx(scores.mean(), abs=0.002)
    assert found.high - found.value == pytest.approx(1.96 * errors.std() / np.sqrt(len(t)), rel=0.02)


def test_weighting_rescues_a_useless_outcome_model():
    baseline = simulate("linear", 4000, 3, pull=0).baseline()
    useless = replace(baseline.nuisance, outcomes=0 * baseline.nuisance.outcomes)
    assert doubly_robust(baseline.sample, useless, baseline.population).value == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(("estimand", "treated_odds"), [("ate", -0.8), ("att", 1.0)])
def test_every_estimator_finds_a_known_effect_even_with_few_controls(estimand, treated_odds):
    frame = simulate("linear", 4000, 4, pull=0, treated_odds=treated_odds).frame
    frame["y"] += frame["t"] * frame["a"]
    truth = 1 + (frame["a"] if estimand == "ate" else frame["a"][frame["t"] == 1]).mean()
    result = run(frame, STUDY.model_copy(update={"estimand": estimand}), rounds=0, estimators=["all"])
    values = {name: each.measured.value for name, each in result.estimators.items()}
    assert values == pytest.approx(dict.fromkeys([HEADLINE, *ESTIMATORS], truth), abs=0.2)
    for name in ESTIMATORS:
        found = result.estimators[name].measured
        assert found.att - found.ate == pytest.approx(frame["a"][frame["t"] == 1].mean() - frame["a"].mean(), abs=0.1)
        assert np.corrcoef(to_numpy(found.row_effects), frame["a"])[0, 1] > 0.85, name
        assert (found.low, found.high) == (None, None)


def test_rubins_rules_match_the_textbook():
    values, errors = np.array([1.0, 1.3, 0.8, 1.1, 0.9]), np.array([0.2, 0.25, 0.2, 0.3, 0.2])
    within, between = (errors**2).mean(), 1.2 * values.var(ddof=1)
    expected = stats.t(4 * (1 + within / between) ** 2).ppf(0.975) * np.sqrt(within + between)
    assert rubin_margin(list(values), list(stats.norm.ppf(0.975) * errors)) == pytest.approx(expected)
    assert rubin_margin([1.0] * 5, [0.4] * 5) == pytest.approx(0.4)


@pytest.mark.parametrize(("outcome", "experiment", "wild"), [("employed", 0.078, 0.12), ("earnings_1978", 886, 3000)])
def test_jobs_with_survey_controls_only_gives_no_wild_number_and_says_whose_it_is(outcome, experiment, wild):
    frame = pd.read_csv(example_file("jobs", ".csv"))
    frame = frame[(frame["training"] == 1) | (frame.index >= 722)]
    result = run(frame, describe_example("jobs").study.model_copy(update={"outcome": outcome}), rounds=0)
    assert (len(frame), result.measured.estimand) == (2787, "att")
    assert result.measured.low < experiment < result.measured.high
    assert abs(result.measured.value - experiment) < wild
    assert "for the 297 treated rows, not for everyone" in result.warnings[0]


@pytest.mark.parametrize("amounts", [False, True])
def test_a_small_arm_without_events_proves_nothing(amounts):
    random = np.random.default_rng(0)
    frame = simulate("linear", 1000, 0).frame.assign(t=np.arange(1000) < 40)
    frame["y"] = (~frame["t"] & (random.random(1000) < 0.02)) * (random.gamma(4, 250, 1000) if amounts else 1)
    found = run(frame, STUDY, rounds=0).measured
    assert found.value < 0 < found.high


def test_copying_rows_into_clusters_adds_no_certainty():
    frame = simulate("linear", 300, 5, pull=0).frame.assign(person=np.arange(300))
    once = run(frame, STUDY, rounds=0).measured
    copied = run(frame.loc[frame.index.repeat(4)], STUDY.model_copy(update={"cluster": "person"}), rounds=0).measured
    assert copied.high - copied.low == pytest.approx(once.high - once.low, rel=0.2)


def test_the_estimate_follows_the_outcome_units():
    frame = simulate("linear", 300, 6).frame
    plain, rescaled = (run(each, STUDY, rounds=0).measured for each in (frame, frame.assign(y=1000 * frame["y"] + 50)))
    assert (rescaled.low, rescaled.high) == pytest.approx((1000 * plain.low, 1000 * plain.high), rel=1e-4)


def test_poor_overlap_on_both_sides_narrows_the_population_and_none_is_refused():
    frame = simulate("linear", 2000, 7).frame
    frame["t"] = np.random.default_rng(0).random(2000) < expit(6 * frame["a"])
    assert run(frame, STUDY, rounds=0).measured.estimand == "overlap"
    frame["a"] += 20 * frame["t"]
    with pytest.raises(InputError, match="all but determine"):
        run(frame, Study(treatment="t", outcome="y", covariates=("a", "b")), rounds=0)
