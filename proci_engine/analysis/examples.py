"""The examples that ship with ProCI, and their recorded replies.

Record them again with `python -m proci_engine.analysis.examples`.
"""

import json
import sys
from contextlib import suppress
from pathlib import Path

from proci_engine.analysis.fitted import FittedStudies
from proci_engine.analysis.growth import next_proposal
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.store import Store
from proci_engine.analysis.unattended import run
from proci_engine.data.study import Record, Study
from proci_engine.data.table import read_table
from proci_engine.llm.cache import CachedModel
from proci_engine.llm.interface import LanguageModel, Reply
from proci_engine.llm.providers import ModelSpec
from proci_engine.runtime.paths import bundled
from proci_engine.runtime.progress import Progress

EXAMPLES = ("jobs", "nhefs")


class Example(Record):
    title: str
    question: str
    credit: str
    study: Study


class Recording(Record):
    model: ModelSpec
    replies: dict[str, Reply]


class EndOfRecordingError(Exception):
    pass


def example_file(name: str, suffix: str) -> Path:
    return bundled("assets") / "examples" / f"{name}{suffix}"


def describe_example(name: str) -> Example:
    return Example.model_validate_json(example_file(name, ".json").read_bytes())


def open_example(name: str, store: Store, fitted: FittedStudies, progress: Progress) -> Analysis:
    """A new analysis whose cards are rebuilt from the recorded replies. Its statistics are computed afresh."""
    example = describe_example(name)
    recording = Recording.model_validate_json(example_file(name, ".replies.json").read_bytes())
    analysis = Analysis(title=example.title, study=example.study, model=recording.model, started=True)
    analysis = store.create(analysis, read_table(example_file(name, ".csv")))
    baseline = fitted.get(analysis, progress).baseline
    model = CachedModel(recording.model.identity, _no_live_model, recording.replies)
    with suppress(EndOfRecordingError):  # the background job takes over from there
        while analysis.wants_proposals:
            analysis = next_proposal(analysis, baseline, model, progress)(analysis)
    return store.update(analysis.id, lambda _: analysis.but(recorded_cards=analysis.proposed))


def _no_live_model(progress: Progress) -> LanguageModel:
    raise EndOfRecordingError


def record(name: str, model: ModelSpec, progress: Progress) -> None:
    result = run(example_file(name, ".csv"), describe_example(name).study, model=model, progress=progress)
    replies = ",\n".join(f"{json.dumps(key)}: {json.dumps(reply)}" for key, reply in result.analysis.replies.items())
    content = f'{{"model": {model.model_dump_json()}, "replies": {{\n{replies}\n}}}}\n'
    example_file(name, ".replies.json").write_text(content, encoding="utf-8")


if __name__ == "__main__":
    for wanted in sys.argv[1:] or EXAMPLES:
        record(wanted, ModelSpec(), Progress(print))
