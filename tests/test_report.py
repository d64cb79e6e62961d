import io

import numpy as np
import pandas as pd
import pytest

from benchmarks.designs import STUDY, simulate
from proci_engine import Normal, Study, run
from proci_engine.confounders.comparison import Comparison
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.data.table import table_from_frame
from proci_engine.diagnostics.subgroups import split_by, subgroups
from proci_engine.estimators.estimate import Estimate
from proci_engine.report.phrases import Phrases
from proci_engine.report.result_figures import forest
from proci_engine.report.saving import FORMATS
from proci_engine.report.summary import as_text
from tests.beliefs import confounder


@pytest.mark.parametrize(
    ("interval", "words"),
    [
        (
            (0.02, 0.08),
            "raises the chance of being employed in 1978: the estimate is +5.0 points (95% interval +2.0 to +8.0)",
        ),
        ((-0.08, -0.02), "lowers the chance"),
        ((-0.02, 0.08), "it is unclear whether"),
    ],
)
def test_the_answer_follows_the_interval_and_states_its_assumption(jobs, interval, words):
    answer = Phrases(jobs.sample).answer(Estimate(np.mean(interval), jobs.population, "interval", *interval), None)
    assert answer.startswith("If nothing unmeasured matters")
    assert words in answer


def test_a_spread_over_seeds_is_never_drawn_or_called_an_interval(jobs):
    say, runs = Phrases(jobs.sample), Estimate(0.05, jobs.population, "seed spread", by_seed=(0.01, 0.05, 0.09))
    ticks, points = forest([Comparison("Headline", jobs.measured, None), Comparison("TARNet", runs, None)], say).data
    assert list(ticks.x) == pytest.approx([1, 5, 9])
    assert points.error_x.array[0] > 0 == points.error_x.array[1] == points.error_x.arrayminus[1]
    assert say.estimate(runs) == "+5.0 points (3 training runs gave +1.0 to +9.0; not an interval)"


def test_strengths_are_given_in_plain_units(nhefs):
    say, trait = Phrases(nhefs.sample), confounder((np.log(1.5), np.log(3)), (-2, -0.5), name="a dog")
    assert say.on_treatment(trait, 0) == "Having a dog raises the odds of quitting smoking (1.5 to 3 times)"
    assert say.on_outcome(trait, 0) == "Having a dog lowers weight gain by 0.5 to 2 kg"


def test_exported_text_cannot_run_as_a_formula_or_steer_a_terminal():
    table = table_from_frame(simulate("linear", 200, 0).frame.assign(**{"=note": "@SUM(A1)"}))
    believed = [confounder(1, 1, Normal(mean=-100, sd=2), name="=cmd\x1b[2J")]
    result = run(table, STUDY, rounds=0, confounders=believed)
    exported = pd.read_csv(io.BytesIO(FORMATS["csv"].content(result)))
    assert set(exported["'=note"]) == {"'@SUM(A1)"}
    assert exported["'=cmd\x1b[2J (imputed)"].mean() == pytest.approx(-100, abs=0.5)
    assert list(exported["y"]) == pytest.approx(list(table.frame["y"]))
    assert "\x1b" not in as_text(result)


@pytest.mark.parametrize("estimand", ["ate", "att"])
def test_subgroups_recover_their_own_effects(estimand):
    simulation = simulate("linear", 5000, 1)
    table = table_from_frame(simulation.frame.eval("y = y + 2 * t * e"))
    baseline = run(table, Study(**{**dict(STUDY), "estimand": estimand}), rounds=0).baseline
    groups = subgroups(ElicitedImputer(baseline), split_by(baseline, "e"), [simulation.confounder])
    assert [each.label.split(" (")[0] for each in groups] == ["e = 0", "e = 1"]
    assert [each.adjusted.value for each in groups] == pytest.approx([1, 3], abs=0.2)
