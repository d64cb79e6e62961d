"""Tokens for one confounder on Jobs: the requests behind the examples' cards, in the default model's tokenizer."""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise
from os.path import commonprefix
from typing import Any

from transformers import AutoTokenizer

from proci_engine.analysis.catalogue import example_file
from proci_engine.analysis.examples import Recording, describe_example
from proci_engine.analysis.fitted import new_imputer
from proci_engine.analysis.growth import next_proposal
from proci_engine.confounders.baseline import fit_baseline
from proci_engine.confounders.rows.imputer import RowImputer
from proci_engine.confounders.rows.questions import questions
from proci_engine.confounders.rows.topics import MAX_BUDGET, RowSettings, Topic
from proci_engine.data.reading import read_table
from proci_engine.data.sample import prepare
from proci_engine.llm import hosted_format, hosted_rows, local_rows
from proci_engine.llm.cache import CachedModel
from proci_engine.llm.download import model_folder
from proci_engine.llm.interface import Comparison, Reply, Request, RowQuestion
from proci_engine.llm.loading import open_model
from proci_engine.llm.providers import LOCAL_MODEL, OPENAI_MODEL, OPENAI_URL, ModelSpec
from proci_engine.runtime.progress import Progress

SERVER = ModelSpec(name=OPENAI_MODEL, base_url=OPENAI_URL)


class Listing(CachedModel):
    """Lists what is asked of a recording."""

    asked: dict[Request, Reply]

    def answer(self, requests: Sequence[Request], progress: Progress) -> Iterator[tuple[int, Reply]]:
        for position, reply in super().answer(requests, progress):
            self.asked[requests[position]] = reply
            yield position, reply


def requests_of(example: str, spec: ModelSpec) -> tuple[dict[Request, Reply], list[list[RowQuestion]], int]:
    """Those about the cards; those about every row, for each card's values and counterfactuals; the cards."""
    recording = Recording.model_validate_json(example_file(example, ".replies.json").read_bytes())
    analysis = describe_example(example).analysis(recording.model).but(row_answers=recording.row_answers)
    baseline = fit_baseline(prepare(read_table(example_file("jobs", ".csv")), analysis.study), 0, Progress())
    model = Listing(recording.model.identity, lambda _: open_model(recording.model), recording.replies)
    model.asked, passes = {}, []
    while analysis.wants_proposals:
        analysis = next_proposal(analysis, baseline, model, Progress())(analysis)
    if isinstance(imputer := new_imputer(analysis, baseline), RowImputer):
        for card in analysis.undecided:
            tested = Topic.counterfactuals([card], spec.identity)
            for topic, shown in ((Topic.values(card), {}), (tested, {card.name: imputer.draws(card)[0]})):
                passes.append(questions(imputer.records, topic, spec, RowSettings(budget=MAX_BUDGET), shown, 0)[2])
    return model.asked, passes, len(analysis.cards)


def local_tokens(example: str, tokenizer: Any) -> tuple[float, float]:
    """As each prompt stands, and counting a beginning that prompts share once, as the local model does."""
    asked, passes, cards = requests_of(example, ModelSpec())
    singles = [(each, reply) for each, reply in asked.items() if not isinstance(each, Comparison | RowQuestion)]
    singles += [(local_rows.as_choice(row), "") for rows in passes for row in rows]
    texts = [
        f"{one.context}\n\n{one.question}\n{one.lead} {reply if isinstance(reply, str) else ''}"
        for one, reply in singles
    ]
    prompts = sorted(tokenizer(texts)["input_ids"])
    shared = sum(len(commonprefix(pair)) for pair in pairwise(prompts))  # noqa: RUF071
    return sum(map(len, prompts)) / cards, (sum(map(len, prompts)) - shared) / cards


def server_tokens(example: str, tokenizer: Any) -> float:
    """Read and written. A row's reply is taken at its shortest, with two decimals a number."""
    asked, passes, cards = requests_of(example, SERVER)
    texts = [
        hosted_format.prompt_for(each) + json.dumps({"answer": reply if isinstance(reply, str) else "more"})
        for each, reply in asked.items()
        if not isinstance(each, RowQuestion)
    ]
    for rows in passes:
        for batch in hosted_rows.batches(dict(enumerate(rows)), SERVER):
            reply = [{"id": number, "values": [0.25] * len(rows[0].scale.fields)} for number in range(len(batch))]
            texts.append(hosted_rows.prompt_for([rows[i] for i in batch]) + json.dumps(reply, separators=(",", ":")))
    return sum(map(len, tokenizer(texts)["input_ids"])) / cards


def lines() -> Iterator[dict[str, str]]:
    tokenizer = AutoTokenizer.from_pretrained(model_folder(LOCAL_MODEL, Progress()))
    counts = [(*local_tokens(name, tokenizer), server_tokens(name, tokenizer)) for name in ("jobs", "jobs-rows")]
    ways = ("Local model, whole prompts", "Local model, shared beginnings once", "Server, 20 rows a request")
    for way, elicited, rows in zip(ways, *counts, strict=True):
        yield {
            "Tokens a confounder": way,
            "elicited": f"{elicited:,.0f}",
            "rows, no budget": f"{rows:,.0f}",
            "Ratio": f"{rows / elicited:.0f}x",
        }
