"""The rows method: local scoring against one prompt a row, and the work beside the model's on a large table."""

import os
import sys
import tempfile
from functools import partial
from typing import Any

import torch
import transformers

from benchmarks.designs import STUDY, simulate
from benchmarks.estimators import jobs
from benchmarks.timing import timed
from proci_engine import ModelSpec, RowSettings, run
from proci_engine.confounders.belief import blank_confounder
from proci_engine.confounders.rows.questions import questions
from proci_engine.confounders.rows.records import Records
from proci_engine.confounders.rows.topics import Topic
from proci_engine.llm import local_rows
from proci_engine.llm.download import LOAD_OPTIONS, model_folder
from proci_engine.llm.interface import RowQuestion
from proci_engine.llm.local import LocalModel
from proci_engine.llm.providers import LOCAL_MODEL
from proci_engine.runtime.device import device
from proci_engine.runtime.progress import Progress

TRAIT = blank_confounder("Car ownership", "a car", "", 1.0)
EVERY = 5  # a lone prompt costs the same for any row, so a share of them is enough to time it


@torch.inference_mode()
def alone(tokenizer: Any, network: Any, row: RowQuestion) -> list[float]:
    choice = local_rows.as_choice(row)
    message = {"role": "user", "content": f"{choice.context}\n\n{choice.question}"}
    prompt = tokenizer.apply_chat_template([message], tokenize=False, add_generation_prompt=True) + choice.lead
    logits = network(torch.tensor([tokenizer.encode(prompt)], device=device()), logits_to_keep=1).logits[0, -1]
    return local_rows.as_reply(row, logits[[tokenizer.encode(f" {option}")[0] for option in choice.options]].cpu())


def scoring() -> None:
    *_, asking = questions(Records(jobs(), 0), Topic.values(TRAIT), ModelSpec(), RowSettings(), {}, 0)
    ours, seconds = timed(partial(LocalModel(LOCAL_MODEL, Progress()).judge, asking, Progress()))
    folder = model_folder(LOCAL_MODEL, Progress())
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, **LOAD_OPTIONS).to(
        device()
    )
    theirs, plain = timed(lambda: [alone(tokenizer, network, row) for row in asking[::EVERY]])
    gap = max(abs(one[1] - other[1]) for one, other in zip(ours[::EVERY], theirs, strict=True))
    each, plain_each = seconds / len(asking), plain / len(theirs)
    print(f"A row of Jobs: {each:.2f} s, alone {plain_each:.2f} s, {plain_each / each:.1f}x; largest gap {gap:.4f}")


def large() -> None:
    """The second run finds every answer in the cache, so its time is all that is not the model's."""
    frame, model = simulate("binary", 100_000, 0).frame, ModelSpec(name="HuggingFaceTB/SmolLM2-360M-Instruct")
    with tempfile.TemporaryDirectory() as home:
        os.environ["PROCI_HOME"] = home
        for label in ("with the 360M model", "from the cache"):
            _, seconds = timed(lambda: run(frame, STUDY, method="rows", rounds=0, confounders=[TRAIT], model=model))
            print(f"100,000 rows and one confounder, {label}: {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    parts = {"scoring": scoring, "large": large}
    for name in sys.argv[1:] or parts:
        parts[name]()
