"""The rows method from end to end, through the openai client, against models whose behaviour is known."""

import re
from functools import partial

import numpy as np
import pytest

from benchmarks.designs import STUDY, simulate
from proci_engine import InputError, ModelSpec, RowSettings, run
from proci_engine.analysis.growth import COLLAPSED
from proci_engine.confounders.rows.topics import Topic
from proci_engine.report.json_summary import as_json
from proci_engine.report.summary import as_text
from proci_engine.runtime.errors import ConsentError
from proci_engine.runtime.progress import Progress
from tests.beliefs import confounder
from tests.oracle import PULL, STRENGTH, oracle
from tests.scripted import NAMES, ScriptedServer

SMALL = simulate("binary", 400, 1).frame


def by_rows(frame, server, rounds=2, budget=100, study=STUDY, **options):
    settings = RowSettings(budget=budget, counterfactual_model=options.pop("judge", None))
    return run(frame, study, method="rows", rows=settings, model=server.spec, rounds=rounds, **options)


def test_an_exact_model_recovers_the_effect_the_strengths_and_stops_at_the_first_pass(server):
    server.numbers, simulation = oracle, simulate("binary", 6000, 0)
    result = by_rows(simulation.frame, server, rounds=3, budget=400)
    [found] = result.confounders
    [strength] = found.belief.strengths
    assert result.check.passed
    assert result.p_values[0] < 0.05 < result.p_values[1]
    assert result.measured.low > simulation.effect + 0.05
    assert result.adjusted.low < simulation.effect < result.adjusted.high
    assert result.answer is result.adjusted
    assert (strength.treatment.middle, strength.outcome.middle) == pytest.approx((PULL, STRENGTH), abs=0.2)
    assert found.belief.distribution.rate.middle == pytest.approx(0.4, abs=0.03)

    described = as_json(result)["confounders"][0]["rows"]
    assert (described["asked"], described["fidelity"] > 0.95) == (400, True)
    # Per standard deviation: 1.6 * 0.49 on treatment, against 0.5 for `a`, which the confounder's noise flattens.
    assert described["on_treatment"] == {"column": "a", "times": pytest.approx(1.8, abs=0.3)}
    assert any("matters more to the treatment" in warning for warning in result.warnings)
    assert sum(map(len, server.records)) == 4 * 400
    assert {body["temperature"] for _, body in server.requests if "id 1:" in body["messages"][0]["content"]} == {0.7}


def test_without_confounding_an_exact_model_passes_at_once_and_adds_nothing(server):
    server.numbers = partial(oracle, pull=0)
    result = by_rows(simulate("binary", 2000, 2, pull=0).frame, server, budget=300)
    assert (result.adjusted, len(result.p_values)) == (None, 1)
    assert "The test passed with no confounder accepted." in result.warnings


def test_a_model_that_fails_its_check_cannot_end_the_run_or_lead_the_answer(server):
    server.numbers = lambda prompt, record: (
        oracle(prompt, record, pull=0) if "; y: " in f"; {record}" else oracle(prompt, record)[::-1]
    )
    result = by_rows(simulate("binary", 1000, 2, pull=0).frame, server, budget=200)
    assert result.p_values[0] > 0.05  # it would have stopped here
    assert (result.check.passed, len(result.confounders)) == (False, 2)
    assert result.answer is result.measured
    assert "KCIT p-value by round (not evidence)" in as_text(result)
    assert all("failed its check" in doubt for doubt in as_json(result)["p_value_doubts"])


@pytest.mark.parametrize(
    ("counterfactual", "doubt"),
    [
        (lambda record: [0, 1] if "y: yes" in record else [1, 0], "copied"),
        (lambda record: [1, 0] if "a: -" in record else [0, 1], "best guesses"),
        (lambda record: [0.6, 0.4], "the same counterfactual"),
        (lambda record: [[0.2, 0.8], [0.8, 0.2]][sum(record.encode()) % 2], "surrogate"),
    ],
)
def test_degenerate_counterfactuals_are_not_evidence_even_after_a_passed_check(server, counterfactual, doubt):
    server.numbers = lambda prompt, record: counterfactual(record) if "instead" in prompt else oracle(prompt, record)
    result = by_rows(SMALL, server, rounds=1, budget=100 if doubt == "surrogate" else 400)
    assert result.check.passed
    assert doubt in result.rounds[0].verdict.doubt


def test_a_collapsed_card_is_rejected_by_an_unattended_run(server):
    ordinary = server.numbers
    server.numbers = lambda prompt, record: [0.5, 0.5] if "this: having motiv" in prompt else ordinary(prompt, record)
    result = by_rows(SMALL, server)
    decisions = result.analysis.decisions
    assert f"'{NAMES[0]}' was rejected unattended" in as_text(result)
    assert [(each.name, each.accepted, each.reason) for each in decisions] == [
        (NAMES[0], False, COLLAPSED),
        (NAMES[1], True, ""),
    ]


def test_a_rare_trait_is_no_collapse_and_the_analysts_own_is_never_dropped(server):
    server.numbers = lambda prompt, record: [0.01, 0.99] if re.search(r"a: (2|1\.[89])", record) else [0.999, 0.001]
    result = by_rows(SMALL, server, rounds=1, budget=400)
    assert 0.01 < result.confounders[0].belief.distribution.rate.middle < 0.05
    server.numbers = lambda prompt, record: [0.5, 0.5]
    result = by_rows(SMALL, server, rounds=0, confounders=[confounder(1, 1, name="Grit")], seed=1)
    assert [each.name for each in result.confounders] == ["Grit"]
    assert any("same answer for 'Grit'" in warning for warning in result.warnings)


def test_a_good_judge_does_not_vouch_for_a_bad_imputer(server):
    with ScriptedServer() as judge:
        judge.numbers = oracle
        result = by_rows(SMALL, server, rounds=0, confounders=[confounder(1, 1)], judge=judge.spec)
    assert result.check.passed
    assert result.answer is result.measured is not result.adjusted


def test_identical_rows_are_asked_once_and_need_no_surrogate(server):
    result = by_rows(SMALL, server, rounds=1, study=STUDY.model_copy(update={"covariates": ("d", "e")}))
    found = result.imputer.extended(Topic.values(result.analysis.accepted[0]))
    assert (found.asked, found.covered, found.fidelity) == (16, len(SMALL), None)


def test_only_the_announced_rows_and_columns_are_sent_and_a_reordered_file_costs_nothing(server):
    said, settings = [], RowSettings(budget=60, columns=2)
    analyse = partial(run, study=STUDY, method="rows", rows=settings, model=server.spec, rounds=1)
    analyse(SMALL, progress=Progress(said.append))
    sent = [record for batch in server.records for record in batch]
    assert re.search(r"will read up to 60 rows: their values of t, y, a, b, and the values imputed", said[0])
    assert {name for record in sent for name in re.findall(r"(\w+): ", record)} == set("tyab")
    assert len({tuple(sorted(re.findall(r"\b[tab]: [^;]+", record))) for record in sent}) == 60
    assert len(server.requests) == pytest.approx(int(re.search(r"About (\d+) requests", said[0])[1]), rel=0.35)
    before = len(server.requests)
    analyse(SMALL[::-1])
    assert len(server.requests) == before


def test_rows_do_not_leave_the_machine_without_agreement(server, monkeypatch):
    monkeypatch.setattr(ModelSpec, "on_this_machine", property(lambda spec: spec.base_url is None))
    with pytest.raises(ConsentError, match=rf"{server.url} will read up to 100 rows.*requests.*--send-rows"):
        by_rows(SMALL, server)
    assert not server.requests
    assert by_rows(SMALL, server, rounds=1, send_rows=True).confounders


@pytest.mark.parametrize(
    ("url", "local"),
    [("http://localhost:1/v1", True), ("http://[::1]:1", True), ("https://localhost.example.org", False)],
)
def test_only_loopback_counts_as_this_machine(url, local):
    assert ModelSpec(name="m", base_url=url).on_this_machine is local


def test_a_separate_model_gets_the_counterfactuals_and_only_its_own_key(server):
    with ScriptedServer() as judge:
        by_rows(SMALL, server, rounds=1, judge=judge.spec, api_key="first", counterfactual_api_key="second")
    assert not any("instead" in prompt for prompt in server.prompts)
    assert all("id 1:" in prompt and "judge this: having" not in prompt for prompt in judge.prompts)
    keys = [{headers["authorization"] for headers, _ in each.requests} for each in (server, judge)]
    assert keys == [{"Bearer first"}, {"Bearer second"}]


def test_the_check_never_shows_the_outcome_and_a_numeric_one_is_asked_in_grades(server):
    frame = simulate("mostly zero", 400, 0).frame
    result = by_rows(frame, server, rounds=0, confounders=[confounder(1, 1, name="Grit")])
    checks = [prompt for prompt in server.prompts if "judge this: y." in prompt]
    assert checks
    assert not any(re.search(r"\by: ", prompt) for prompt in checks)
    assert "is up to 0," in checks[0]
    outcomes, records = result.imputer.outcomes(result.analysis.accepted), result.imputer.records
    assert np.array_equal(outcomes[0].gather(1, records.sample.t.long()[:, None])[:, 0].cpu(), records.grades.cpu())


def test_no_rounds_load_no_model_and_row_settings_need_their_method(server):
    assert by_rows(SMALL, server, rounds=0).p_values == [None]
    assert not server.requests
    with pytest.raises(InputError, match="belong to the rows method"):
        run(SMALL, STUDY, rounds=0, rows=RowSettings())
