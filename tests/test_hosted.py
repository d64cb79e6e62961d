import json
import sys

import pytest

from benchmarks.browser import free_port, listening
from proci_engine import InputError, ModelError, ModelSpec
from proci_engine.llm import hosted
from proci_engine.llm.hosted import HostedModel
from proci_engine.llm.interface import Choice, Comparison, Writing
from proci_engine.llm.providers import LOCAL_MODEL, OPENAI_URL, choose_model, key_from_environment, request_settings
from proci_engine.runtime.progress import Progress
from tests.scripted import completion, failure

CHOICE = Choice("A study.", "Does it decrease or increase?", "It tends to", ("decrease", "increase"))
KEY = "sk-secret-123"


def choose(spec, key=None):
    return HostedModel(spec, key).choose([CHOICE], Progress())[0]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"answer": "decrease"}', [1, 0]),
        ('```json\n{"answer": "Decrease."}\n```', [1, 0]),
        ('<think>{"answer": "increase"}, or not</think>\n{"answer": "decrease"}', [1, 0]),
        ("decrease", [1, 0]),
        ('{"answer": "unsure"}', [0.5, 0.5]),
    ],
)
def test_wrapped_replies_are_repaired_without_asking_again(server, content, expected):
    server.queue = [completion(content)]
    assert (choose(server.spec), len(server.requests)) == (expected, 1)


@pytest.mark.parametrize(
    "bad",
    [
        completion(None),
        completion('{"answer": "decr'),
        completion('{"answer": "decrease"}', "length"),
        completion('{"answer": "sideways"}'),
        completion('{"answer": null}'),
        completion("It does not decrease"),
        failure(500, "oops"),
        failure(429, "slow down"),
    ],
)
def test_a_bad_reply_is_asked_again_a_bounded_number_of_times(server, bad):
    server.queue = [bad, bad]
    assert choose(server.spec) == [0, 1]
    server.always, server.requests = bad, []
    with pytest.raises(ModelError):
        choose(server.spec)
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (failure(401, f"Incorrect key {KEY}"), "refused the key"),
        (failure(429, "You exceeded your quota", "insufficient_quota"), "no credit"),
        (failure(402, "Payment required"), "no credit"),
        (failure(404, "No such model"), "does not know the model 'scripted'"),
        (failure(400, f"Bad request from {KEY}"), r"Bad request from \[key\]"),
        (failure(200, "Upstream is down"), "Upstream is down"),
        ((200, "<html>Sign in</html>"), "not a chat reply"),
    ],
)
def test_each_fault_names_its_cause_and_never_the_key(server, reply, message):
    server.always = reply
    with pytest.raises(ModelError, match=message) as caught:
        choose(server.spec, KEY)
    assert KEY not in str(caught.value)


def test_a_missing_or_silent_server_is_named(server, monkeypatch):
    with pytest.raises(ModelError, match="No server answered"):
        choose(ModelSpec(name="m", base_url=f"http://127.0.0.1:{free_port()}/v1"))
    monkeypatch.setattr(hosted, "TIMEOUT_SECONDS", 0.05)
    server.delay = 1
    with pytest.raises(ModelError, match="did not answer in"):
        choose(server.spec)
    assert len(server.requests) <= 1  # it may have been paid for


def test_a_field_that_the_server_refuses_is_dropped(server):
    server.queue = [failure(400, "response_format json_schema is unavailable")]
    assert choose(server.spec) == [0, 1]
    assert ["response_format" in body for _, body in server.requests] == [True, False]


def test_requests_run_concurrently_keep_their_order_and_are_counted(server):
    server.delay, server.answer = 0.2, lambda prompt: f"A colour is {prompt.split()[0]}."
    model = HostedModel(server.spec)
    requests = [Writing(f"c{i}", "Name a colour.", "A colour is", 8) for i in range(12)]
    assert model.generate(requests, Progress()) == [f"c{i}" for i in range(12)]
    assert 1 < server.most_active <= hosted.CONCURRENT_REQUESTS
    assert (model.usage.calls, model.usage.input_tokens, model.usage.output_tokens) == (12, 84, 36)


def test_the_model_itself_judges_repeats(server):
    server.answer = lambda prompt: "schooling"
    assert HostedModel(server.spec).compare([Comparison("education", ("age", "schooling"))], Progress()) == [[0, 1]]


def test_a_key_goes_to_its_own_provider_only(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "DEEPSEEK_API_KEY"):
        monkeypatch.setenv(name, f"secret-{name}")
    choose(server.spec)
    assert "secret" not in json.dumps(server.requests)
    choose(server.spec, KEY)
    assert server.requests[-1][0]["authorization"] == f"Bearer {KEY}"
    assert key_from_environment(ModelSpec(base_url=OPENAI_URL)) == "secret-OPENAI_API_KEY"
    assert key_from_environment(ModelSpec(base_url="https://api.openai.com.example/v1")) is None


@pytest.mark.parametrize(
    "url", ["localhost:8000", "https://me:pw@a.example", "https://a.example?key=1", "http://api.openai.com/v1"]
)
def test_an_address_that_is_broken_or_would_expose_a_key_is_refused(url):
    with pytest.raises(InputError):
        choose_model("m", url)


def test_the_default_is_local_without_a_key(monkeypatch):
    assert choose_model() == ModelSpec(name=LOCAL_MODEL)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert request_settings(choose_model(), 5) == {
        "max_completion_tokens": 5,
        "reasoning_effort": "none",
        "store": False,
    }
    assert choose_model("Qwen/Qwen2.5-7B-Instruct").base_url is None


def test_a_real_server_answers_over_http(tmp_path):
    port, name = free_port(), "HuggingFaceTB/SmolLM2-360M-Instruct"
    serve = [sys.executable, "-m", "transformers.cli.transformers", "serve", name, "--dtype", "float32"]
    with listening([*serve, "--host", "127.0.0.1", "--port", str(port)], port, tmp_path / "serve.log"):
        model = HostedModel(ModelSpec(name=name, base_url=f"http://127.0.0.1:{port}/v1"))
        [city] = model.generate(
            [Writing("Geography.", "What is the capital of France?", "The capital is", 12)], Progress()
        )
        [shares] = model.choose(
            [Choice("Colours.", "Is grass green or purple?", "It is", ("green", "purple"))], Progress()
        )
    assert "Paris" in city
    assert sorted(shares) == [0, 1]  # which one is beyond so small a model; the reply must be a valid option
    assert model.usage.output_tokens > 0
