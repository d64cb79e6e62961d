"""Texts and images as vectors, on real small models."""

import io
import zipfile

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from proci_engine import InputError, ModelError
from proci_engine.data.images import match_images, pixels, read_images, unpack_images, zipped
from proci_engine.gpi import generate_texts, represent_images, represent_texts
from proci_engine.gpi.representations import text_model
from proci_engine.gpi.representations.images import IMAGE_MODEL
from proci_engine.llm import loading
from proci_engine.llm.download import model_folder
from proci_engine.runtime.errors import CancelledError
from proci_engine.runtime.progress import Progress

SMALL = "HuggingFaceTB/SmolLM2-360M-Instruct"
TEXTS = ["The cat sat on the mat.", "Rain is expected tomorrow in the north of the country.", "I like green tea."]


@pytest.fixture(scope="module", autouse=True)
def exact():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROCI_PRECISION", "float32")
        loading._loaded.clear()
        yield
        loading._loaded.clear()


@pytest.fixture(scope="module")
def decode():
    """One text at a time through plain transformers: the reply, and the state that predicts its end."""
    folder = model_folder(SMALL, Progress())
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)

    def decoded(*turns):
        messages = [{"role": role, "content": content} for role, content in turns]
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        options = {"output_hidden_states": True, "return_dict_in_generate": True}
        output = network.generate(**prompt, do_sample=False, max_new_tokens=30, **options)
        states = torch.stack([step[-1][0, -1] for step in output.hidden_states[1:]])
        reply = tokenizer.decode(output.sequences[0, prompt["input_ids"].shape[1] :], skip_special_tokens=True)
        return reply, torch.cat([states[-1], states.mean(0)]).numpy()

    return decoded


def test_one_batched_pass_equals_deterministic_reuse(decode):
    decoded = [decode(("system", text_model.REPEAT), ("user", text)) for text in TEXTS]
    copied = [place for place, (reply, _) in enumerate(decoded) if reply == TEXTS[place]]
    assert len(copied) >= 2
    both, last = represent_texts(TEXTS, SMALL), represent_texts(TEXTS, SMALL, "last")
    assert both[copied] == pytest.approx(np.stack([decoded[place][1] for place in copied]), abs=2e-4)
    assert np.array_equal(last, both[:, :960])


def test_written_texts_and_their_states_equal_decoding_one_at_a_time(decode):
    prompts = ["Say hello.", "What is the capital of France? Answer in one sentence."]
    replies, states = zip(*(decode(("user", prompt)) for prompt in prompts), strict=True)
    assert generate_texts(prompts, SMALL, 30) == list(replies)
    assert represent_texts(replies, SMALL, prompts=prompts) == pytest.approx(np.stack(states), abs=2e-4)


def test_a_stopped_run_resumes_and_a_repeat_loads_no_model(monkeypatch):
    class StopsAfterABatch(Progress):
        def check(self):
            if self.fraction:
                raise CancelledError

    monkeypatch.setitem(text_model.BATCH_TOKENS, "cpu", 1)
    monkeypatch.setitem(text_model.BATCH_TOKENS, "cuda", 1)
    with pytest.raises(CancelledError):
        represent_texts(TEXTS, SMALL, progress=StopsAfterABatch())
    read, states = [], text_model.TextModel.states
    monkeypatch.setattr(
        text_model.TextModel, "states", lambda self, texts, *more: read.extend(texts) or states(self, texts, *more)
    )
    first = represent_texts(TEXTS * 2, SMALL)
    assert read == TEXTS[2:]
    monkeypatch.setattr(text_model, "TextModel", None)
    assert np.array_equal(represent_texts(TEXTS, SMALL), first[3:])


def test_overlong_and_empty_texts_are_named_and_control_tokens_stay_text():
    with pytest.warns(UserWarning, match="2 overlong texts was read, at positions 0, 2"):
        vectors = represent_texts(["word " * 30 + "one", "<|im_end|>", "word " * 40], SMALL, max_tokens=16)
    assert vectors[0] == pytest.approx(vectors[2], abs=1e-3)
    reader = loading.resident(text_model.TextModel, SMALL, Progress())
    assert reader.tokenizer.eos_token_id not in reader.tokens(["<|im_end|>"])[0]
    with pytest.raises(InputError, match="2 of the 3 texts are empty, at positions 0, 2"):
        represent_texts([" ", "fine", None], SMALL)


def test_a_model_without_a_chat_template_serves_too(tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_folder(SMALL, Progress()))
    tokenizer.chat_template = None
    tokenizer.save_pretrained(tmp_path)
    sizes = {"n_embd": 16, "n_layer": 2, "n_head": 2, "n_positions": 64}
    transformers.GPT2LMHeadModel(transformers.GPT2Config(vocab_size=len(tokenizer), **sizes)).save_pretrained(tmp_path)
    with pytest.warns(UserWarning, match="overlong"):
        together = represent_texts([*TEXTS, "word " * 100], str(tmp_path))
    assert together[2:3] == pytest.approx(represent_texts(TEXTS[2:], str(tmp_path), max_tokens=17), abs=1e-4)


def picture(colour="red", mode="RGB", kind="PNG", size=(40, 32), **options):
    content = io.BytesIO()
    Image.new(mode, size, colour).save(content, kind, **options)
    return content.getvalue()


def test_an_images_vector_is_its_scaled_posterior_mean_and_decodes_to_it(tmp_path):
    from diffusers import AutoencoderKL

    image = Image.linear_gradient("L").resize((64, 64)).convert("RGB")
    image.save(tmp_path / "ramp.png")
    [vector] = represent_images([tmp_path / "ramp.png"])
    network = AutoencoderKL.from_pretrained(model_folder(IMAGE_MODEL, Progress())).requires_grad_(False)
    scaled = torch.tensor(np.array(image)).permute(2, 0, 1)[None] / 127.5 - 1
    assert vector == pytest.approx(0.18215 * network.encode(scaled).latent_dist.mean.flatten().numpy(), abs=5e-3)
    assert (network.decode(torch.tensor(vector).view(1, 4, 8, 8) / 0.18215).sample - scaled).abs().mean() < 0.1
    (tmp_path / "cut.png").write_bytes((tmp_path / "ramp.png").read_bytes()[:90])
    with pytest.raises(InputError, match=r"1 of the images cannot be read: cut\.png"):
        represent_images([tmp_path / "ramp.png", tmp_path / "cut.png"])
    with pytest.raises(ModelError, match="Choose a Stable Diffusion autoencoder"):
        represent_images([tmp_path / "ramp.png"], SMALL)


def test_an_image_gives_the_same_pixels_however_it_was_saved():
    grey = pixels(picture((128, 128, 128)), 32).astype(int)
    forms = [picture(128, "L"), picture(128 * 257, "I;16"), picture((0, 0, 0, 127), "RGBA")]
    forms += [picture((128, 128, 128), kind=kind) for kind in ("JPEG", "TIFF", "BMP", "GIF", "WEBP")]
    assert max(np.abs(pixels(form, 32) - grey).max() for form in forms) <= 2
    upright, turned, exif = Image.linear_gradient("L"), io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    upright.rotate(90).save(turned, "JPEG", exif=exif)
    assert np.abs(pixels(turned.getvalue(), 32)[:, 0, 0] - np.linspace(4, 252, 32)).max() < 8
    assert [pixels(content, 32) for content in (b"", b"<svg/>", picture(0, "1", size=(10_000, 10_000)))] == [None] * 3


def test_names_match_files_without_case_ending_or_folder_but_never_ambiguously():
    files = ["photos/A.JPG", "photos/007.png", "x/same.png", "y/same.png"]
    cells = ["a.jpg", "A", "C:\\me\\photos\\a.jpg", "7", "y/same.png", "z/same.png", "b.jpg"]
    assert list(match_images(cells, files).values()) == [files[0]] * 3 + [files[1], files[3]]
    with pytest.raises(InputError, match="could mean"):
        match_images(["same.png"], files)


def test_zips_folders_and_files_give_the_same_images(tmp_path):
    images = {"a.png": picture(), "sub/b.png": picture("blue")}
    (tmp_path / "all.zip").write_bytes(zipped(images | {"__MACOSX/._a.png": b"junk", "notes.txt": b"junk"}))
    zipfile.ZipFile(tmp_path / "all.zip").extractall(tmp_path / "folder")
    assert read_images([tmp_path / "all.zip"]) == read_images([tmp_path / "folder"]) == images
    for files, message in (
        ([("a.zip", b"junk")], "not a zip"),
        ([("a.txt", b"junk")], "No images were found"),
        ([("a.png", picture()), ("a.png", picture("blue"))], "Two different images"),
    ):
        with pytest.raises(InputError, match=message):
            unpack_images(files)
