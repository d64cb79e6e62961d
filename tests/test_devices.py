from dataclasses import astuple

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from benchmarks.designs import COVARIATES, STUDY, simulate
from benchmarks.gpi import designs
from proci_engine import Categorical, Link, ModelSpec, Normal, ProciError, Range, cmi, gpi, kcit, run
from proci_engine.analysis.catalogue import example_file
from proci_engine.data.images import read_images
from proci_engine.data.sample import prepare
from proci_engine.data.table import table_from_frame
from proci_engine.diagnostics.placebo import placebo
from proci_engine.estimators.grids import Grid
from proci_engine.estimators.problem import Problem
from proci_engine.estimators.registry import ESTIMATORS
from proci_engine.gpi.representations.images import coarse_first, image_vectors
from proci_engine.llm import loading
from proci_engine.llm.interface import Choice, Comparison, Writing
from proci_engine.runtime.device import to_tensor
from proci_engine.runtime.progress import Progress
from tests.beliefs import confounder

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def on_both(monkeypatch, tmp_path, compute):
    """Each device has a cache of its own, and loads its own models."""
    found = []
    for name in ("cuda", "cpu"):
        monkeypatch.setenv("PROCI_DEVICE", name)
        monkeypatch.setenv("PROCI_HOME", str(tmp_path / name))
        monkeypatch.setattr(loading, "_loaded", {})
        found.append(compute())
    return found


def numbers(outcome):
    simulation = simulate(outcome, 1500, 0)
    frame, z = simulation.frame, simulation.frame[list(COVARIATES)]
    believed = [
        simulation.confounder,
        confounder((0, 0.4), (-0.2, 0.3), Normal(), "amount", [Link(column="a", correlation=Range(low=0.2, high=0.5))]),
        confounder([0.2, 0.3], [0.1, -0.2], Categorical(levels=("x", "y", "z"), shares=(1, 1, 2)), "kind"),
    ]
    result = run(frame, STUDY, rounds=0, confounders=believed, estimators=["s-learner", "matching", "dr-learner"])
    return result.baseline.sample.x.device.type, [
        *result.measured.interval,
        *result.adjusted.interval,
        *result.worst_case,
        *result.p_values,
        *astuple(result.robustness),
        *(place.bias for place in result.places),
        *(each.value for each in placebo(result.baseline).estimates),
        *(each.adjusted.value for each in result.estimators.values()),
        *(kcit(frame["c"], frame["t"], z.drop(columns="c"), method).p_value for method in ("auto", "exact")),
        cmi(frame["u"], frame["y"], z),
        *(
            float(each.mean())
            for each in result.imputer.confounders(believed, result.baseline.sample.everyone).values()
        ),
    ]


@pytest.mark.parametrize("outcome", ["nonlinear", "binary"])
def test_cuda_gives_the_numbers_of_the_cpu(outcome, monkeypatch, tmp_path):
    (first_device, on_cuda), (second_device, on_cpu) = on_both(monkeypatch, tmp_path, lambda: numbers(outcome))
    assert (first_device, second_device) == ("cuda", "cpu")
    assert on_cuda == pytest.approx(on_cpu, abs=1e-4)


def test_networks_on_cuda_come_close_to_the_cpu(monkeypatch, tmp_path):
    """They train in single precision, where rounding can move an early stop."""

    def effects():
        result = run(simulate("linear", 1500, 0).frame, STUDY, rounds=0, estimators=["cfr-wass", "cfr-mmd", "escfr"])
        return [each.measured.value for each in result.estimators.values()]

    on_cuda, on_cpu = on_both(monkeypatch, tmp_path, effects)
    assert on_cuda == pytest.approx(on_cpu, abs=0.1)


def test_gpi_on_cuda_comes_close_to_the_cpu(monkeypatch, tmp_path):
    def estimates():
        arms, dose, random = designs.two_arms(0, True, "clusters"), designs.dose(0, False), np.random.default_rng(0)
        effect = gpi.estimate_effect(arms.r, arms.t, arms.y, "treatment", cluster=arms.cluster)
        curve = gpi.estimate_curve(coarse_first(to_tensor(dose.r), 64), dose.t, dose.y)
        category = designs.planted_categories(dose.latent[:300, 0], random)
        choices = designs.choices(designs.PLANTED[category] + dose.latent[:300, 0], 4000, random)
        ranking = gpi.estimate_pairs(dose.r[:300], category, *choices)
        check = gpi.residual_check(effect.residuals, arms.latent[:, 0], arms.cluster)
        return [effect.low, effect.high, curve.low, curve.high, check.rho, *ranking.adjusted.values.tolist()]

    on_cuda, on_cpu = on_both(monkeypatch, tmp_path, estimates)
    assert on_cuda == pytest.approx(on_cpu, abs=0.03)


def test_a_large_table_on_cuda_comes_close_to_the_cpu(monkeypatch, tmp_path):
    frame = simulate("nonlinear", 40_000, 0).frame
    on_cuda, on_cpu = on_both(monkeypatch, tmp_path, lambda: run(frame, STUDY, rounds=0).measured.interval)
    assert on_cuda == pytest.approx(on_cpu, abs=2e-3)


@pytest.mark.parametrize("name", ["tarnet", "cfr-wass", "cfr-mmd", "escfr"])
def test_a_stack_trains_as_on_the_cpu(name, monkeypatch, tmp_path):
    def effects():
        sample = prepare(table_from_frame(simulate("binary", 600, 0).frame), STUDY)
        grid = Grid((1e-3, 1e-2), (32, 64, 128), (0.1, 1), seeds=2, epochs=6, patience=2)
        return ESTIMATORS[name].fit(Problem.of(sample, 0, grid), Progress()).effects.tolist()

    on_cuda, on_cpu = on_both(monkeypatch, tmp_path, effects)
    assert on_cuda == pytest.approx(on_cpu, abs=2e-3)


@pytest.fixture
def untrained_model(tmp_path, monkeypatch):
    """Made here, since a machine with a GPU often has no way to the Hub."""
    letters = {letter: number for number, letter in enumerate(["<end>", *sorted(pre_tokenizers.ByteLevel.alphabet())])}
    core = Tokenizer(models.BPE(letters, []))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    template = "{% for message in messages %}{{ message.content }}<end>{% endfor %}"
    folder, sizes = str(tmp_path / "model"), {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4}
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="<end>", pad_token="<end>", chat_template=template
    ).save_pretrained(folder)
    config = transformers.LlamaConfig(vocab_size=len(letters), num_hidden_layers=2, initializer_range=0.2, **sizes)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    monkeypatch.setattr("proci_engine.llm.embeddings.ENCODER", folder)
    return folder


def test_the_local_model_on_cuda_answers_as_on_the_cpu(untrained_model, monkeypatch, tmp_path):
    def answers():
        model = loading.open_model(ModelSpec(name=untrained_model))
        choices = [Choice("A study.", f"Is {each} more likely?", "It is", ("more", "less")) for each in ("a", "bb")]
        chances = [
            *model.choose(choices, Progress()),
            *model.compare([Comparison("age", ("sex", "years"))], Progress()),
        ]
        written = model.generate([Writing("A study.", "Name one.", "It is", 8, 0.7)], Progress())
        return chances, written, gpi.generate_texts(["Write a note."], untrained_model, 8)

    monkeypatch.setenv("PROCI_PRECISION", "float32")
    on_cuda, on_cpu = on_both(monkeypatch, tmp_path, answers)
    assert np.array(on_cuda[0]) == pytest.approx(np.array(on_cpu[0]), abs=1e-3)
    assert on_cuda[1:] == on_cpu[1:]


def test_texts_and_images_on_cuda_give_the_vectors_of_the_cpu(untrained_model, monkeypatch, tmp_path):
    import diffusers

    diffusers.AutoencoderKL().save_pretrained(tmp_path / "autoencoder")
    images = list(read_images([example_file("digits", ".zip")]).values())[:4]

    def vectors():
        texts = gpi.represent_texts(["Short.", "A rather longer text, which pads the other."], untrained_model)
        return texts, image_vectors(images, str(tmp_path / "autoencoder"), 32, Progress())[0]

    for on_cuda, on_cpu in zip(*on_both(monkeypatch, tmp_path, vectors), strict=True):
        assert np.linalg.norm(on_cuda - on_cpu) < 0.05 * np.linalg.norm(on_cpu)  # either may be in bfloat16


def test_a_full_card_gives_a_message_and_the_next_run_works():
    frame = simulate("linear", 200_000, 0).frame
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1e-6)
    try:
        with pytest.raises(ProciError, match=r"GPU ran out of memory.*PROCI_DEVICE=cpu"):
            run(frame, STUDY, rounds=0)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert run(frame.head(500), STUDY, rounds=0).measured.value > 0
