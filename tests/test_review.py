import numpy as np
import pytest
import torch

from proci_engine.confounders.comparison import compare_estimators
from proci_engine.confounders.counterfactuals import Counterfactuals
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.confounders.imputer import LEVEL, MAX_TESTED_ROWS
from proci_engine.confounders.imputer import tested_rows as rows_tested
from proci_engine.confounders.review import rounds
from proci_engine.diagnostics.balance import balance
from proci_engine.diagnostics.information import information
from proci_engine.runtime.progress import Progress
from tests.beliefs import confounder


@pytest.mark.parametrize("study", ["jobs", "nhefs"])
def test_the_test_fails_while_strong_cards_wait_and_passes_once_they_are_decided(request, study):
    baseline = request.getfixturevalue(study)
    effect = 0.8 * baseline.unexplained_spread
    up, down = confounder(1.5, effect, name="up"), confounder(1.5, -effect, name="down")
    first, second, last = rounds(ElicitedImputer(baseline), [(up, True), (down, False)], [])
    assert first.verdict.p_value <= second.verdict.p_value < LEVEL < last.verdict.p_value
    biases = [each.verdict.remaining_bias for each in (first, second, last)]
    assert biases[0] > biases[1] > biases[2] == 0  # opposite signs do not cancel
    assert first.estimate.value > second.estimate.value == last.estimate.value  # a rejection moves nothing


def test_counterfactuals_keep_the_facts_and_are_drawn_rather_than_guessed(linear):
    baseline = linear[1]
    sample, rows = baseline.sample, rows_tested(baseline)
    outcomes, treated = Counterfactuals(baseline, rows, 5).outcomes(0), sample.t[rows] == 1
    assert len(rows) == MAX_TESTED_ROWS
    assert torch.equal(torch.where(treated, outcomes[0, :, 1], outcomes[0, :, 0]), sample.y[rows])
    assert float(outcomes[:, treated, 0].std(0).mean()) == pytest.approx(baseline.unexplained_spread, rel=0.25)


def test_information_sets_a_real_confounder_apart_from_an_idle_one_and_from_chance(linear):
    simulation, baseline = linear
    real, idle, random = information(ElicitedImputer(baseline), [simulation.confounder, confounder(0, 0)])
    assert (real.name, random.name) == ("hidden", None)
    assert min(real.about_treatment, real.about_outcome) > 0.04
    assert max(idle.about_treatment, idle.about_outcome, random.about_treatment, random.about_outcome) < 0.003


def test_the_other_estimators_improve_with_the_imputed_column(linear):
    simulation, baseline = linear
    names = ["s-learner", "matching", "dr-learner", "tarnet"]
    found = dict(compare_estimators(ElicitedImputer(baseline), [simulation.confounder], names, Progress()))
    assert [each.measured.value for each in found.values()] == pytest.approx([1.8] * 5, abs=0.2)
    assert [each.adjusted.value for each in found.values()] == pytest.approx([1] * 5, abs=0.2)


def test_balance_matches_a_plain_calculation_and_improves_with_weighting(linear):
    simulation, baseline = linear
    gap = next(gap for gap in balance(baseline) if gap.label == "a")
    by_arm = simulation.frame.groupby("t")["a"]
    assert gap.before == pytest.approx(np.ptp(by_arm.mean()) / np.sqrt(by_arm.var().mean()))
    assert gap.after < 0.03 < 0.3 < gap.before
