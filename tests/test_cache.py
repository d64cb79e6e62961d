from dataclasses import replace

import diskcache
import pytest

from proci_engine import ModelError
from proci_engine.llm.cache import reply_key
from proci_engine.llm.interface import Choice, Writing
from proci_engine.llm.loading import open_model
from proci_engine.runtime.paths import data_folder
from proci_engine.runtime.progress import Progress
from tests.scripted import completion, failure

WRITING = Writing("A study.", "Why?", "Because", 8)
CHOICE = Choice("A study.", "Which?", "It is", ("less", "more"))


def test_a_reply_is_fetched_once_for_each_model_setting_and_sample(server):
    variants = [WRITING, replace(WRITING, sample=1), replace(WRITING, temperature=0.7)]
    for spec in (server.spec, server.spec, server.spec.model_copy(update={"name": "other"})):
        assert all(open_model(spec).generate(variants * 2, Progress()))
    assert len(server.requests) == 6


def test_an_invalid_reply_is_not_kept_as_an_answer(server):
    server.always = completion(None)
    with pytest.raises(ModelError, match="no valid answer"):
        open_model(server.spec).generate([WRITING], Progress())
    server.always = None
    assert open_model(server.spec).generate([WRITING], Progress()) == ["it changes what people can do"]


def test_a_rambling_reply_is_dropped_and_not_paid_for_again(server):
    server.answer = lambda prompt: "on and " * 50
    assert [open_model(server.spec).generate([WRITING], Progress()) for _ in range(2)] == [[""], [""]]
    assert len(server.requests) == 1


def test_replies_beside_a_failure_are_kept(server):
    choices = [replace(CHOICE, question=f"Which {i}?") for i in range(4)]
    server.queue, server.delay = [failure(402, "No credit")], 0.2
    with pytest.raises(ModelError):
        open_model(server.spec).choose(choices, Progress())
    open_model(server.spec).choose(choices, Progress())
    assert len(server.requests) == 5


def test_saved_replies_replay_without_the_cache(server, monkeypatch, tmp_path):
    first = open_model(server.spec)
    answer = first.choose([CHOICE], Progress())
    monkeypatch.setenv("PROCI_HOME", str(tmp_path / "elsewhere"))
    assert open_model(server.spec, replies=first.replies).choose([CHOICE], Progress()) == answer
    assert len(server.requests) == 1


class Planted:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_pickle_in_the_cache_is_never_loaded_and_nothing_is_evicted(server, tmp_path):
    with diskcache.Cache(str(data_folder("replies"))) as cache:
        cache[reply_key(server.spec.identity, CHOICE)] = Planted(tmp_path / "ran")
    assert open_model(server.spec).choose([CHOICE], Progress()) == [[0, 1]]
    assert not (tmp_path / "ran").exists()
    with diskcache.Cache(str(data_folder("replies"))) as cache:
        assert cache.eviction_policy == "none"
