import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from proci_engine import Beta, ModelError, ModelSpec
from proci_engine.confounders.families.discrete import yes_or_no
from proci_engine.llm import hosted_rows
from proci_engine.llm.hosted import HostedModel
from proci_engine.llm.interface import RowQuestion
from proci_engine.llm.loading import open_model
from proci_engine.runtime.progress import Progress
from tests.scripted import completion, failure


def rows(count, padding=""):
    return [RowQuestion("A study.", f"age: {age}{padding}", yes_or_no("having a car"), 0.7) for age in range(count)]


def by_age(prompt, record):
    share = int(record.split()[1]) / 100
    return [1 - share, share]


def expected(count):
    return [pytest.approx([1 - age / 100, age / 100]) for age in range(count)]


@pytest.fixture
def model(server):
    server.numbers = by_age
    return HostedModel(server.spec)


def test_answers_follow_their_ids_whatever_the_order(server, model):
    server.spoil = lambda entries: entries[::-1]
    assert model.judge(rows(50), Progress()) == expected(50)
    assert sorted(map(len, server.records)) == [10, 20, 20]


def test_missing_repeated_and_impossible_answers_are_asked_again_alone(server, model):
    def spoil(entries):
        if len(entries) < 20:
            return entries
        for entry, values in zip(
            entries[2:], ([1.4, -0.4], [0.5], [0.2, 0.2], [float("nan"), 1], ["a", 1]), strict=False
        ):
            entry["values"] = values
        return [*entries[1:], {"id": 2, "values": [0.5, 0.5]}]

    server.spoil = spoil
    assert model.judge(rows(20), Progress()) == expected(20)
    assert server.records[1:] == [[f"age: {age}" for age in range(7)]]


def test_ids_counted_from_zero_are_not_believed(server, model):
    server.spoil = lambda entries: [each | {"id": each["id"] - (len(entries) == 20)} for each in entries]
    assert model.judge(rows(20), Progress()) == expected(20)


def test_a_reply_cut_short_keeps_its_whole_entries(server, model):
    whole = json.dumps({"rows": [{"id": age + 1, "values": [1 - age / 100, age / 100]} for age in range(4)]})
    server.queue = [completion(whole[:-8], "length")]
    assert model.judge(rows(4), Progress()) == expected(4)
    assert server.records[1] == ["age: 3"]


def test_a_batch_too_long_for_the_server_is_split_and_one_row_is_an_error(server, model):
    too_long = failure(400, "This model's maximum context length is 512 tokens", "context_length_exceeded")
    server.queue = [too_long]
    assert model.judge(rows(20), Progress()) == expected(20)
    server.always = too_long
    with pytest.raises(ModelError, match="show the model fewer columns"):
        model.judge(rows(1), Progress())


def test_a_failed_run_resumes_with_only_the_rows_that_it_lacks(server, model):
    server.numbers = lambda prompt, record: [] if record == "age: 5" else by_age(prompt, record)
    with pytest.raises(ModelError, match="no valid answer for 1 of 30 rows"):
        open_model(server.spec).judge(rows(30), Progress())
    server.numbers, server.requests = by_age, []
    assert open_model(server.spec).judge(rows(30), Progress()) == expected(30)
    assert server.records == [["age: 5"]]


def test_a_model_that_never_answers_is_not_asked_row_by_row(server, model):
    server.always = completion("I cannot help with that.")
    with pytest.raises(ModelError, match=r"for 100 of 100 rows.*sum to 1.*I cannot help"):
        model.judge(rows(100), Progress())
    assert len(server.requests) < 20


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(1, 60), st.integers(0, 4000))
def test_batches_hold_every_row_once_and_fit_the_window(count, width):
    asked = rows(count, " " * width)
    batches = hosted_rows.batches(dict(enumerate(asked)), ModelSpec(name="m", base_url="http://localhost:1"))
    assert [position for batch in batches for position in batch] == list(range(count))
    for batch in ([asked[position] for position in batch] for batch in batches):
        assert hosted_rows.prompt_tokens(batch) + hosted_rows.reply_tokens(batch) <= hosted_rows.WINDOW_TOKENS


@pytest.mark.parametrize(("numbers", "valid"), [([0.3, 0.1], True), ([30, 0.1], False), ([0.3, 0], False)])
def test_a_mean_and_a_spread_must_be_possible(numbers, valid):
    assert (Beta().scale("attendance", "high attendance").checked(numbers) == numbers) is valid
