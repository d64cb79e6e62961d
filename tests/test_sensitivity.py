import math

import numpy as np
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as some

from benchmarks.designs import COVARIATES, STUDY
from proci_engine import Normal, run
from proci_engine.confounders.adjustment import adjust
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.diagnostics.drill.hiding import hide
from proci_engine.diagnostics.placement import confounder_place, covariate_places
from proci_engine.diagnostics.sensitivity import BiasBound, bias_bound, e_value, robustness
from proci_engine.diagnostics.shares import shares_of_shift
from proci_engine.estimators.estimate import Estimate
from proci_engine.report.phrases import Phrases
from proci_engine.report.sensitivity_figures import contours
from proci_engine.runtime.device import to_tensor
from proci_engine.runtime.progress import Progress
from proci_engine.stats.omission import LeastSquares
from tests.beliefs import confounder

MEASURED = " + ".join(COVARIATES)


def explained(frame, formula, added):
    """The partial R squared of the added terms, from two separate regressions."""
    return 1 - smf.ols(f"{formula} + {added}", frame).fit().ssr / smf.ols(formula, frame).fit().ssr


def test_leaving_a_block_out_equals_running_the_shorter_regression(linear):
    frame = linear[0].frame
    fit = LeastSquares(*map(to_tensor, (frame[list(COVARIATES)], frame["t"], frame["y"], np.ones(len(frame)))))
    long, short = (smf.ols(f"y ~ t + {terms}", frame).fit().params["t"] for terms in (MEASURED, "c + d + e"))
    found = fit.omitting([0, 1])
    assert (found.shift, found.of_treatment, found.of_outcome) == pytest.approx(
        (short - long, explained(frame, "t ~ c + d + e", "a + b"), explained(frame, "y ~ t + c + d + e", "a + b")),
        rel=1e-4,
    )


def test_the_robustness_value_is_that_of_least_squares_where_least_squares_is_right(linear):
    simulation, baseline = linear
    model = smf.ols(f"y ~ t + {MEASURED}", simulation.frame).fit()
    square = model.tvalues["t"] ** 2 / model.df_resid
    found = robustness(baseline, baseline.measured)
    assert found.robustness_value == pytest.approx((math.sqrt(square**2 + 4 * square) - square) / 2, rel=0.04)
    assert 0 < found.robustness_value_interval < found.robustness_value


def test_a_confounder_lies_where_its_real_values_would_put_it(linear):
    simulation, baseline = linear
    place, frame = confounder_place(baseline, simulation.confounder, "accepted"), simulation.frame
    assert place.of_treatment == pytest.approx(explained(frame, f"t ~ {MEASURED}", "u"), rel=0.15)
    assert place.of_outcome == pytest.approx(explained(frame, f"y ~ t + {MEASURED}", "u"), rel=0.06)
    assert place.direction == -1


@pytest.mark.parametrize("study", ["jobs", "nhefs"])
def test_the_contour_through_a_card_is_the_estimate_that_accepting_it_gives(request, study):
    baseline = request.getfixturevalue(study)
    card = confounder(0.7, 0.3 * baseline.unexplained_spread, Normal())
    place = confounder_place(baseline, card, "undecided")
    bias = float(bias_bound(baseline).at(*to_tensor([place.of_treatment, place.of_outcome])))
    assert baseline.measured.value - bias == pytest.approx(adjust(baseline, [card]).estimate.value)
    idle = confounder_place(baseline, confounder(0.7, 0, Normal()), "undecided")
    assert (idle.of_treatment, idle.of_outcome) == pytest.approx((place.of_treatment, 0), rel=0.15)


def test_the_plot_holds_every_place_and_its_zero_line_passes_through_the_robustness_value(nhefs):
    places = [confounder_place(nhefs, confounder(1, 2), "rejected"), *covariate_places(nhefs)]
    traces = {trace.name: trace for trace in contours(nhefs, places, Phrases(nhefs.sample)).data}
    assert (len(traces["Measured covariate"].x), len(traces["Rejected"].x)) == (10, 1)  # age also with years of smoking
    root, zero = math.sqrt(robustness(nhefs, nhefs.measured).robustness_value), traces["Estimate reaches zero"]
    assert np.interp(root, zero.x, zero.y) == pytest.approx(root, rel=1e-3)


@pytest.mark.parametrize("study", ["jobs", "nhefs"])
def test_the_strongest_covariate_bounds_what_hiding_it_costs(request, study):
    baseline = request.getfixturevalue(study)
    strongest = next(each for each in covariate_places(baseline) if each.name in baseline.sample.covariates)
    cost = hide(baseline, strongest.name, Progress()).baseline.measured.value - baseline.measured.value
    assert 1 < -strongest.direction * strongest.bias / cost < 4


def test_near_copies_are_placed_together_since_each_hides_the_other(linear):
    frame = linear[0].frame[:1500]
    frame = frame.assign(again=frame["a"] + 0.05 * np.random.default_rng(0).normal(size=1500))
    alone, together = (
        covariate_places(run(frame, STUDY.model_copy(update={"covariates": columns}), rounds=0).baseline)[0]
        for columns in (("a", "b"), ("a", "b", "again"))
    )
    assert (together.name, together.bias) == ("a with again", pytest.approx(alone.bias, rel=0.15))


def test_e_values_match_the_published_example(jobs):
    """VanderWeele and Ding's risk ratio of 3.9, with a lower limit of 1.8, gives 7.26 and 3.0."""
    found = robustness(jobs, Estimate(0.29, jobs.population, "interval", 0.08, 0.5, risks=(0.1, 0.39)))
    assert (found.e_value, found.e_value_interval) == pytest.approx((7.26, 3.0), abs=0.005)
    assert robustness(jobs, jobs.measured).e_value_interval == e_value(0) == 1


@settings(max_examples=50, derandomize=True, deadline=None)
@given(some.floats(1e-3, 10), some.floats(0.5, 10))
def test_the_robustness_value_allows_exactly_its_bias(bias, scale):
    bound = BiasBound(1, scale)
    assert float(bound.at(*to_tensor([bound.share_of_both(bias)] * 2))) == pytest.approx(bias, rel=1e-6)


def test_shares_sum_to_the_shift_in_any_order_and_an_idle_confounder_has_none(jobs):
    imputer = ElicitedImputer(jobs)
    cards = [confounder(1, 1, name="down"), confounder(-0.5, 1, name="up"), confounder(1, 0, name="idle")]
    shares = shares_of_shift(imputer, cards)
    assert sum(shares.values()) == pytest.approx(imputer.estimate(cards).value - jobs.measured.value)
    assert shares == pytest.approx(shares_of_shift(imputer, cards[::-1]))
    assert shares["down"] < -shares["up"] < -abs(shares["idle"]) * 100
