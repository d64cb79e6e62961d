"""What the rows method will ask of which model, worked out before anything is sent."""

import math
import re
import time
from dataclasses import dataclass, replace
from functools import cache

import torch

from proci_engine.confounders.belief import blank_confounder
from proci_engine.confounders.rows.questions import questions
from proci_engine.confounders.rows.records import Records
from proci_engine.confounders.rows.topics import RowSettings, Topic
from proci_engine.llm import hosted_rows, local_rows
from proci_engine.llm.providers import CONCURRENT_REQUESTS, ModelSpec
from proci_engine.runtime.device import device

# Naming and describing one card: requests, and the tokens that a server reads and writes or a local model computes.
CARD_REQUESTS, CARD_TOKENS_IN, CARD_TOKENS_OUT, CARD_LOCAL_TOKENS = 35, 9_000, 500, 1_700
LOCAL_CHARACTERS_PER_TOKEN = 2.7
DEFAULT_BILLIONS = 1.7
SERVER_TOKENS_PER_SECOND = 50
SERVER_SECONDS_PER_REQUEST = 1.0


@dataclass(frozen=True)
class Plan:
    """One model's share of the work, if every card is accepted and no row has to be asked twice."""

    model: ModelSpec
    columns: tuple[str, ...]  # with the treatment and the outcome
    rows: int
    sees_imputed: bool
    example: str
    requests: int
    tokens_in: int
    tokens_out: int
    seconds: float

    def repeated(self, times: int) -> "Plan":
        """At most this, when the loop runs several times and may choose other rows each time."""
        amounts = ("rows", "requests", "tokens_in", "tokens_out", "seconds")
        return replace(self, **{name: times * getattr(self, name) for name in amounts})

    @property
    def disclosure(self) -> str:
        imputed = ", and the values imputed for them" if self.sees_imputed else ""
        return (
            f"{self.model.name} {f'at {self.model.base_url}' if self.model.base_url else 'on this machine'} will read "
            f"up to {self.rows:,} rows: their values of {', '.join(self.columns)}{imputed}."
        )

    @property
    def duration(self) -> str:
        minutes = max(1, round(self.seconds / 60))
        return f"{minutes} min" if minutes < 120 else f"{minutes / 60:.0f} h"

    @property
    def cost(self) -> str:
        return (
            f"About {self.requests:,} requests, {self.tokens_in:,} tokens read and {self.tokens_out:,} written, "
            f"and {self.duration}."
        )


def make_plans(records: Records, model: ModelSpec, settings: RowSettings, cards: int, proposals: int) -> list[Plan]:
    judge = settings.counterfactual_model or model
    # Each model's check; a question for each card; round 0 and a round for each card.
    passes = {spec: 1 + cards * (spec == model) + (cards + 1) * (spec == judge) for spec in (model, judge)}
    return [
        _plan(records, spec, settings, count, proposals * (spec == model), spec == judge)
        for spec, count in passes.items()
    ]


def _plan(records: Records, model: ModelSpec, settings: RowSettings, passes: int, cards: int, judges: bool) -> Plan:
    topic = Topic.values(blank_confounder("Trait", "a typical unmeasured trait", "", 1.0))
    columns, _, asking = questions(records, topic, model, settings, {}, 0)
    if model.base_url is None:
        characters = sum(local_rows.fresh_characters(dict(enumerate(asking))).values())
        requests, written = passes * len(asking) + cards * CARD_REQUESTS, 0
        read = round(passes * characters / LOCAL_CHARACTERS_PER_TOKEN) + cards * CARD_LOCAL_TOKENS
        size = re.search(r"(\d+(?:\.\d+)?)([BM])\b", model.name, re.IGNORECASE)
        billions = float(size[1]) / (1 if size[2] in "Bb" else 1000) if size else DEFAULT_BILLIONS
        seconds = read * 2e9 * billions / _operations_per_second()
    else:
        batches = [[asking[i] for i in batch] for batch in hosted_rows.batches(dict(enumerate(asking)), model)]
        requests = passes * len(batches) + cards * CARD_REQUESTS
        read = passes * sum(map(hosted_rows.prompt_tokens, batches)) + cards * CARD_TOKENS_IN
        written = passes * sum(map(hosted_rows.reply_tokens, batches)) + cards * CARD_TOKENS_OUT
        one_batch = SERVER_SECONDS_PER_REQUEST + hosted_rows.reply_tokens(batches[0]) / SERVER_TOKENS_PER_SECOND
        seconds = passes * math.ceil(len(batches) / CONCURRENT_REQUESTS) * one_batch
        seconds += cards * CARD_REQUESTS * SERVER_SECONDS_PER_REQUEST / 2
    study = records.sample.study
    shown = (str(study.treatment), str(study.outcome), *columns)
    return Plan(
        model, shown, len(asking), judges, asking[0].record, requests, round(read, -2), round(written, -2), seconds
    )


@cache
def _operations_per_second() -> float:
    """A model's time goes into matrix products, so one of those says how fast this machine will run it."""
    weights, times = torch.ones(2048, 2048, device=device()), []
    for _ in range(4):
        start = time.perf_counter()
        float((weights @ weights[:, :512])[0, 0])
        times.append(time.perf_counter() - start)
    return 2 * 2048 * 2048 * 512 / min(times)
