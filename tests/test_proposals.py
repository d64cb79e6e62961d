import numpy as np
import pytest

from proci_engine import Categorical, Normal, Range, Variable
from proci_engine.confounders import prompts
from proci_engine.confounders.answers import direction_of, range_of, selection_direction, signed
from proci_engine.confounders.naming import History, fresh_names, tidy_name
from proci_engine.confounders.proposals import propose
from proci_engine.llm.hosted import HostedModel
from proci_engine.runtime.progress import Progress
from tests.conftest import example_baseline
from tests.scripted import sensible_answer


def answer(having, lacking):
    return np.array([[1 - up, up] for up in (*having, *lacking)])


def test_a_liking_for_one_word_or_one_position_decides_nothing():
    always_up, always_last = answer((0.9, 0.9), (0.9, 0.9)), answer((0.9, 0.1), (0.9, 0.1))
    assert direction_of(always_up, always_up) == direction_of(always_last, always_last) == 0


def test_a_direction_needs_every_wording_to_agree():
    up, down = answer((0.9, 0.8), (0.6, 0.5)), answer((0.1, 0.2), (0.7, 0.5))
    assert (direction_of(up, up), direction_of(down, down), direction_of(up, down)) == (1, -1, 0)


def test_selection_needs_both_orders_of_the_options_to_agree():
    steady, torn = answer((0.6, 0.7), (0.5, 0.5)), answer((0.98, 0.4), (0.5, 0.5))
    assert [selection_direction(each) for each in (steady, steady[:, ::-1], torn)] == [1, -1, 0]


def test_doubt_widens_a_range_and_no_direction_centres_it():
    sure, unsure = (range_of(np.array([shares]), (0, 1, 2, 3)) for shares in ([0, 1, 0], [1 / 3] * 3))
    assert (sure, unsure) == (Range(low=1, high=2), Range(low=0.6, high=2.4))
    assert (signed(sure, -1, 2), signed(sure, 0, 2)) == (Range(low=-4, high=-2), Range(low=-4, high=4))


@pytest.mark.parametrize(
    ("reply", "name"),
    [
        ('"Work Ethic."', "Work ethic"),
        ("low BMI (e", "Low BMI"),
        ("Personality traits", None),
        ("diet after quitting", None),
        ("income; health", None),
        ("", None),
    ],
)
def test_names_are_tidied_and_vague_or_later_ones_dropped(reply, name):
    assert tidy_name(reply) == name


def test_repeats_are_dropped_by_their_words_and_by_their_meaning(jobs, server):
    server.answer = lambda prompt: "being married" if "Having a spouse" in prompt else "none of these"
    offered = ["Education level", "Having a spouse", "Prior motivation", "Savings", "Poor health", "Health"]
    found = fresh_names(HostedModel(server.spec), jobs.sample, ["Motivation"], offered, Progress())
    assert found == ["Poor health", "Health", "Savings"]


def test_a_model_with_nothing_new_is_asked_a_bounded_number_of_times(jobs, server):
    server.answer = lambda prompt: "Age"
    assert propose(HostedModel(server.spec), jobs, History(), Progress())[0] is None
    assert len(server.requests) < 50


def test_a_card_follows_the_answers_and_no_row_is_sent(nhefs, server):
    def lowers_weight(prompt):
        flipped = {"increase": "decrease", "decrease": "increase", "higher": "lower", "lower": "higher"}
        usual = sensible_answer(prompt)
        return flipped.get(usual, usual) if "weight gain" in prompt.split("\n\n")[1] else usual

    server.answer = lambda prompt: lowers_weight(prompt) if "\n\n" in prompt else sensible_answer(prompt)
    card, _ = propose(HostedModel(server.spec), nhefs, History(), Progress())
    [strength] = card.belief.strengths
    assert (card.name, card.meaning, card.proposed_by) == ("Motivation", "motivation", "model")
    assert (strength.treatment.direction, strength.outcome.direction, strength.outcome_set_by) == (1, -1, "model")
    assert "quitting smoking more likely because" in card.explanation
    assert "decrease weight gain because" in card.explanation
    questions = [prompt for prompt in server.prompts if "same variable" not in prompt]
    assert all(prompt.startswith(prompts.study_context(nhefs.sample)) for prompt in questions)
    assert not any(f"{value:g}" in "".join(server.prompts) for value in nhefs.sample.y.tolist()[:50] if value % 1)


@pytest.mark.parametrize(
    ("family", "kind", "contrasts"), [("low to high", Normal, 1), ("several types", Categorical, 2)]
)
def test_the_model_chooses_the_family(jobs, server, family, kind, contrasts):
    special = {
        "what values": family,
        "most common types": "low; middle; and high",
        "two ends": "high motivation versus low motivation",
    }
    server.answer = lambda prompt: next(
        (reply for cue, reply in special.items() if cue in prompt), sensible_answer(prompt)
    )
    belief = propose(HostedModel(server.spec), jobs, History(), Progress())[0].belief
    assert (type(belief.distribution), len(belief.strengths)) == (kind, contrasts)


def test_a_codebook_description_is_put_plainly_before_it_is_used(server):
    baseline = example_baseline("nhefs", variables={"quit_smoking": Variable(description="QUIT BY 1982, 1:YES, 0:NO")})
    server.answer = lambda prompt: "giving up" if "Shorten each" in prompt else sensible_answer(prompt)
    assert (
        "makes giving up more likely"
        in propose(HostedModel(server.spec), baseline, History(), Progress())[0].explanation
    )
