from dataclasses import replace

import numpy as np
import pytest
import statsmodels.formula.api as smf

from benchmarks.designs import COVARIATES, STUDY, simulate
from proci_engine import InputError, Range, RowSettings, run
from proci_engine.diagnostics.drill.hiding import TrueLink, hide, worth_hiding
from proci_engine.diagnostics.drill.scoring import Score, Side, share_removed
from proci_engine.diagnostics.drill.trial import Trial
from proci_engine.report.drill_phrases import drill_finding
from proci_engine.runtime.progress import Progress
from tests.beliefs import confounder
from tests.oracle import oracle
from tests.scripted import sensible_answer


def with_u(meaning):
    return STUDY.model_copy(update={"covariates": (*COVARIATES, "u")}).described({"u": meaning})


def test_the_hidden_covariates_true_strengths_and_bias_are_those_of_plain_regressions():
    frame = simulate("linear", 1500, 0).frame
    whole = run(frame, with_u("grit"), rounds=0).baseline
    hidden, terms = hide(whole, "u", Progress()), " + ".join(COVARIATES)
    assert worth_hiding(whole)[0] == "u"
    assert hidden.on_treatment.strength == pytest.approx(
        smf.logit(f"t ~ u + {terms}", frame).fit().params["u"], abs=0.01
    )
    assert hidden.on_outcome.strength == pytest.approx(
        smf.ols(f"y ~ t + u + {terms}", frame).fit().params["u"], abs=0.01
    )
    assert hidden.baseline.measured.value == pytest.approx(run(frame, STUDY, rounds=0).measured.value)


@pytest.mark.parametrize(("flip", "meaning"), [(False, "motivation"), (True, "grit")])
def test_a_model_that_is_right_removes_bias_and_one_that_is_wrong_adds_it(server, flip, meaning):
    """The scripted model proposes motivation, and thinks that every trait raises everything."""
    frame = simulate("linear", 600, 0).frame
    result = run(frame.assign(y=frame["y"] * (1 - 2 * flip)), with_u(meaning), rounds=0, model=server.spec, drill=["u"])
    [score] = result.drills
    assert (score.trial.match, score.matters) == (None if flip else "Motivation", True)
    assert (score.on_treatment.direction, score.on_outcome.direction) == ("right", "wrong" if flip else "right")
    assert (share_removed([score]) < 0) == flip
    assert ("Imputation removed" in drill_finding([score]).verdict) != flip
    proposing = [prompt.split("\n\n")[0] for prompt in server.prompts if "Unmeasured confounder:" in prompt]
    assert proposing
    assert not any(meaning in context for context in proposing)


def test_error_that_imputation_adds_counts_even_where_there_was_no_bias(linear):
    whole = linear[1].measured
    idle = Trial(column="c", model="scripted", names=(), match=None, confounder=confounder(0, 0))
    side = Side(Range.exactly(0), TrueLink(0, False))
    found = Score(idle, idle.confounder, side, side, whole, whole, replace(whole, value=whole.value + 1), None)
    assert (drill_finding([found]).passed, drill_finding([replace(found, imputed=whole)]).passed) == (False, None)


def test_faultless_rows_remove_most_of_the_bias_and_never_show_the_hidden_column(server):
    server.numbers, server.answer = oracle, sensible_answer
    options = {"method": "rows", "rows": RowSettings(budget=300), "model": server.spec, "drill": "u"}
    [score] = run(simulate("binary", 1900, 0).frame, with_u("having grit"), rounds=0, **options).drills
    assert share_removed([score]) > 0.65
    assert score.correlation > 0.35
    assert not any("grit" in record for record in np.concatenate(server.records))


@pytest.mark.parametrize(
    ("stated", "truth", "judged"),
    [
        ((0.2, 0.6), (0.7, True), ("right", "about right")),
        ((0.1, 0.2), (0.7, True), ("right", "too weak")),
        ((-3, -2), (-0.7, True), ("right", "too strong")),
        ((0.2, 0.6), (-0.7, True), ("wrong", None)),
        ((-1, 1), (0.7, True), ("undecided", None)),
        ((0.2, 0.6), (-0.1, False), ("no clear link", None)),
    ],
)
def test_directions_and_sizes_are_judged(stated, truth, judged):
    side = Side(Range.between(*stated), TrueLink(*truth))
    assert (side.direction, side.size) == judged


@pytest.mark.parametrize(
    ("covariates", "drill", "message"), [(("a",), "auto", "at least two"), (("a", "b"), "c", "cannot hide 'c'")]
)
def test_an_impossible_drill_is_refused(covariates, drill, message):
    with pytest.raises(InputError, match=message):
        run(
            simulate("linear", 200, 0).frame, STUDY.model_copy(update={"covariates": covariates}), rounds=0, drill=drill
        )
