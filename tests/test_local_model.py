import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
from scipy.special import softmax

from proci_engine import ModelError, ModelSpec, Normal, run
from proci_engine.analysis.catalogue import example_file
from proci_engine.analysis.examples import describe_example
from proci_engine.confounders.families.discrete import yes_or_no
from proci_engine.llm import loading, local_rows
from proci_engine.llm.download import model_folder
from proci_engine.llm.embeddings import ENCODER
from proci_engine.llm.interface import Choice, Comparison, RowQuestion, Writing
from proci_engine.runtime.errors import CancelledError
from proci_engine.runtime.progress import Progress

SMALL = ModelSpec(name="HuggingFaceTB/SmolLM2-360M-Instruct")
GRASS = Choice("Colours.", "What colour is grass?", "Grass is usually", ("very purple", "very green", "red"))


@pytest.fixture(scope="module")
def model():
    yield loading._start(SMALL, None, Progress())
    loading._loaded.clear()


def test_option_probabilities_equal_those_of_plain_transformers(model):
    folder = model_folder(SMALL.name, Progress())
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    message = {"role": "user", "content": f"{GRASS.context}\n\n{GRASS.question}"}
    prompt = tokenizer.apply_chat_template([message], tokenize=False, add_generation_prompt=True) + GRASS.lead
    totals = []
    for option in GRASS.options:
        tokens = torch.tensor([tokenizer.encode(f"{prompt} {option}")])
        each = network(tokens).logits[0, :-1].log_softmax(1).gather(1, tokens[0, 1:, None])
        totals.append(each[len(tokenizer.encode(prompt)) - 1 :].sum())
    assert model.choose([GRASS], Progress())[0] == pytest.approx(torch.stack(totals).softmax(0).tolist(), abs=0.01)


def test_rows_scored_together_equal_rows_scored_alone_and_a_stopped_pass_resumes(model, monkeypatch):
    monkeypatch.setattr(local_rows, "CHUNK_CHARACTERS", 60)
    rows = [RowQuestion("People.", f"age: {age}", yes_or_no("being retired"), 0.7) for age in (85, 19, 72, 25, 40, 61)]
    rows.append(RowQuestion("People.", "age: 90", Normal(mean=50, sd=10).scale("frailty", "frailty"), 0.7))
    *alone, grades = (model.choose([local_rows.as_choice(row)], Progress())[0] for row in rows)

    class StopsHalfway(Progress):
        def check(self):
            if (self.fraction or 0) > 0.3:
                raise CancelledError

    with pytest.raises(CancelledError):
        loading.open_model(SMALL).judge(rows, StopsHalfway())
    calls = model.usage.calls
    *together, (mean, spread) = loading.open_model(SMALL).judge(rows, Progress())
    assert 0 < model.usage.calls - calls < len(rows)
    assert np.array(together) == pytest.approx(softmax(np.log(alone) / 0.7, 1), abs=0.005)
    assert mean == pytest.approx(softmax(np.log(grades) / 0.7) @ [36, 44.7, 50, 55.3, 64], abs=0.1)
    assert 2.8 < spread < 15


def test_writing_is_right_repeatable_and_varies_by_sample(model):
    capital = Writing("Geography.", "What is the capital of France?", "The capital of France is", 8)
    animals = [Writing("Animals.", "Name any animal, in one word.", "Animal:", 12, 1.0, sample) for sample in range(6)]
    paris, *named = model.generate([capital, *animals], Progress())
    assert paris == "Paris"
    assert len(set(named)) > 2
    assert model.generate(animals[:2], Progress()) == named[:2]


def test_a_repeat_in_other_words_is_closer_than_a_new_idea(model):
    [[repeat, new]] = model.compare([Comparison("Marital status", ("being married", "criminal record"))], Progress())
    assert repeat > 0.55 > new


def test_cancel_stops_a_pass_and_the_model_still_works(model):
    before, stopped = model.choose([GRASS], Progress()), Progress()
    stopped.cancel()
    with pytest.raises(CancelledError):
        model.choose([GRASS], stopped)
    assert model.choose([GRASS], Progress())[0] == pytest.approx(before[0], abs=0.01)


def test_an_overlong_prompt_is_refused(model):
    with pytest.raises(ModelError, match="too long"):
        model.generate([Writing("word " * 9000, "Well?", "", 4)], Progress())


def test_a_download_shows_its_size_and_progress_and_happens_once(tmp_path, monkeypatch):
    class Watched(Progress):
        def report(self, message, fraction=None):
            seen.append((message, fraction))

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    seen = []
    folder = model_folder(ENCODER, Watched())
    assert folder.is_relative_to(tmp_path)
    assert "(0.09 GB" in seen[-1][0]
    assert any(0.1 < (fraction or 0) < 0.9 for _, fraction in seen)
    assert seen[-1][1] > 0.95
    seen.clear()
    assert (model_folder(ENCODER, Watched()), seen) == (folder, [])


def test_a_folder_without_a_model_is_refused(tmp_path):
    from proci_engine.llm.local import LocalModel

    with pytest.raises(ModelError, match="could not be loaded"):
        LocalModel(str(tmp_path), Progress())


def test_the_loop_runs_on_a_real_model_and_a_repeat_makes_no_call(model):
    def analyse():
        return run(example_file("nhefs", ".csv"), describe_example("nhefs").study, rounds=2, model=SMALL)

    first = analyse()
    calls = model.usage.calls
    assert len({confounder.name for confounder in first.confounders}) == 2
    assert all(confounder.explanation for confounder in first.confounders)
    assert len(first.p_values) == 3
    assert first.adjusted.interval != first.measured.interval
    again = analyse()
    assert model.usage.calls == calls
    assert (again.confounders, again.p_values, again.adjusted.interval) == (
        first.confounders,
        first.p_values,
        first.adjusted.interval,
    )
