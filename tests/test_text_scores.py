"""A ProCI confounder scored from each row's text."""

import re

import numpy as np
import pandas as pd
import pytest

from proci_engine import ModelSpec, RowSettings, replay, run, run_gpi, save
from proci_engine.analysis.catalogue import example_file
from proci_engine.analysis.examples import describe_example
from proci_engine.analysis.gpi_runs import gpi_copy
from proci_engine.analysis.record import Analysis, Card
from proci_engine.confounders.belief import TextScores
from proci_engine.confounders.evidence import extreme_texts
from proci_engine.report.json_summary import as_json
from proci_engine.report.summary import as_text
from proci_engine.runtime.errors import ConsentError
from tests.beliefs import confounder
from tests.scripted import arbitrary_numbers

TICKETS, STUDY = pd.read_csv(example_file("tickets", ".csv")).head(500), describe_example("tickets").study
UPSET = dict(zip(TICKETS["message"], TICKETS["how_upset"], strict=True))
ANGER = confounder(0, 0, name="Anger")


def reads_the_mood(prompt, record):
    if (text := record.strip('"')) not in UPSET:
        return arbitrary_numbers(prompt, record)
    chance = 1 / (1 + np.exp(3 - UPSET[text]))
    return [1 - chance, chance]


@pytest.mark.parametrize("method", ["elicited", "rows"])
def test_scores_adjust_as_the_measured_column_would_and_replay(server, tmp_path, method):
    server.numbers, options = reads_the_mood, {"model": server.spec, "method": method}
    result = run(TICKETS, STUDY, rounds=0, confounders=[ANGER], score_texts=True, **options)
    measured = run(
        TICKETS, STUDY.model_copy(update={"covariates": ("years_as_customer", "how_upset")}), rounds=0
    ).measured
    assert result.answer.interval == pytest.approx(measured.interval, abs=0.3)
    assert result.measured.value < 0 < 6 < result.answer.value
    [strength] = result.confounders[0].belief.strengths
    assert strength.outcome.low < 0 < strength.treatment.low

    about_texts = [prompt for prompt in server.prompts if "message to a help desk" in prompt]
    records = [record for prompt in about_texts for record in re.findall(r'^id \d+: "(.*)"$', prompt, re.MULTILINE)]
    assert sorted(records) == sorted(UPSET)
    assert not any(word in prompt for prompt in about_texts for word in ("satisfaction", "call back"))
    assert not any(TICKETS["message"][0] in prompt for prompt in set(server.prompts) - set(about_texts))
    highest, lowest = extreme_texts(result.baseline.sample, result.analysis.accepted[0].scores)
    assert ([UPSET[text] for text in highest], [UPSET[text] for text in lowest]) == ([6] * 3, [0] * 3)

    for suffix in ("proci", "html", "csv"):
        save(result, tmp_path / f"out.{suffix}")
    again = replay(tmp_path / "out.proci")
    assert (as_json(again), again.analysis.text_servers) == (as_json(result), ())
    assert "saw no treatment or outcome" in as_text(result)
    assert pd.read_csv(tmp_path / "out.csv").corr(numeric_only=True)["how_upset"]["Anger (scored from text)"] > 0.99


def test_a_surrogate_extends_the_budget_and_stated_confounders_add_to_scored_ones(server):
    server.numbers = reads_the_mood
    frame = TICKETS.assign(message=TICKETS["message"].mask(TICKETS.index < 5))
    result = run(
        frame, STUDY, rounds=0, confounders=[ANGER], score_texts=True, model=server.spec, rows=RowSettings(budget=100)
    )
    [scored], imputer = result.analysis.accepted, result.imputer
    assert (sum(map(len, server.records)), len(scored.scores.rows)) == (100, len(frame) - 5)
    assert np.corrcoef(scored.scores.values, TICKETS["how_upset"][5:])[0, 1] ** 2 == pytest.approx(
        scored.scores.fidelity, abs=0.1
    )
    assert result.adjusted.value > 6
    assert imputer.estimate([scored, confounder(0, 0, name="idle")]).interval == pytest.approx(
        result.adjusted.interval, abs=0.02
    )
    assert imputer.estimate([scored, confounder(1, 5, name="strong")]).value < result.adjusted.value - 0.8


def test_an_edit_that_comes_after_the_scores_loses_neither_them_nor_what_was_stated():
    stated, scores = confounder(1, 2, name="Anger"), TextScores(model="m", rows=[1, 2], values=[0, 1], asked=2)
    unscored = Analysis(study=STUDY, cards=[Card(original=stated)])
    other = confounder(2, 3, name="Anger")
    assert unscored.revise("Anger", lambda _: other).card("Anger").edited == other
    late = unscored.with_scores("Anger", scores).revise("Anger", lambda _: other)
    assert late.card("Anger").confounder.scores == late.edit(other).card("Anger").scores == scores
    assert late.with_scores("Anger", None).card("Anger").confounder == stated


def test_no_text_leaves_this_machine_unasked(server):
    remote = ModelSpec(name="any", base_url="https://models.invalid/v1")
    with pytest.raises(ConsentError, match="texts from 'message' would go to"):
        run(TICKETS, STUDY, rounds=0, confounders=[ANGER], score_texts=True, model=remote)
    asked = Analysis(study=STUDY, model=server.spec, started=True).add(ANGER).allow_texts().ask_for_scores("Anger")
    assert (asked.open_scorings, asked.but(model=remote).open_scorings) == (["Anger"], [])
    assert not asked.decide("Anger", accepted=False).open_scorings


def test_a_scored_confounder_is_the_candidate_of_a_residual_check(server):
    server.numbers = reads_the_mood
    result = run(TICKETS, STUDY, rounds=0, confounders=[ANGER], score_texts=True, model=server.spec)
    copy, table = gpi_copy(result.analysis, result.baseline.sample.table)
    plain = copy.study.model_copy(
        update={"text": None, "treatment": "years_as_customer", "covariates": ("called_back",)}
    )
    [(name, check)] = run_gpi(table, plain, copy.gpi).residual_checks.items()
    assert (name, check.rho < -0.7, check.p_value < 1e-9) == ("Anger (scored from text)", True, True)
