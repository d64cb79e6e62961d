"""The examples that ship with ProCI, and their recorded replies.

Record them again with `python -m proci_engine.analysis.examples`.
"""

import itertools
import json
import sys
from contextlib import suppress
from functools import cache

from pydantic import Field

from proci_engine.analysis.catalogue import EXAMPLES, example_fields, example_file
from proci_engine.analysis.fitted import FittedStudies, new_imputer, up_to_date
from proci_engine.analysis.growth import ask_rows, finish, next_proposal
from proci_engine.analysis.record import SHORTLIST, Analysis, Method
from proci_engine.analysis.store import IMAGES, Store
from proci_engine.confounders.baseline import fit_baseline
from proci_engine.confounders.rows.imputer import RowImputer
from proci_engine.confounders.rows.topics import RowAnswers, Topic
from proci_engine.data.reading import read_table
from proci_engine.data.sample import prepare
from proci_engine.data.study import Record, Study
from proci_engine.diagnostics.drill.hiding import USUAL_DRILLS, worth_hiding
from proci_engine.diagnostics.drill.trial import Trial
from proci_engine.gpi.settings import Settings
from proci_engine.llm.cache import CachedModel
from proci_engine.llm.interface import LanguageModel, Reply
from proci_engine.llm.loading import open_model
from proci_engine.llm.providers import ModelSpec
from proci_engine.runtime.progress import Progress


class Example(Record):
    title: str
    question: str
    credit: str
    table: str
    study: Study
    method: Method = "elicited"
    shortlist: int = SHORTLIST
    gpi: Settings = Settings()

    def analysis(self, model: ModelSpec) -> Analysis:
        return Analysis(
            title=self.title, study=self.study, method=self.method, shortlist=self.shortlist, model=model, started=True
        )


class Recording(Record):
    model: ModelSpec
    replies: dict[str, Reply]
    row_answers: dict[str, RowAnswers] = Field(default_factory=dict)
    trials: dict[str, Trial] = Field(default_factory=dict)  # by column


class EndOfRecordingError(Exception):
    pass


def describe_example(name: str) -> Example:
    return Example.model_validate(example_fields(name))


def open_example(name: str, store: Store, fitted: FittedStudies, progress: Progress) -> Analysis:
    """A new analysis whose cards are rebuilt from the recorded replies. Its statistics are computed afresh."""
    example = describe_example(name)
    recording = Recording.model_validate_json(example_file(name, ".replies.json").read_bytes())
    analysis = example.analysis(recording.model).but(
        row_answers=recording.row_answers, trials=recording.trials.values()
    )
    analysis = store.create(analysis, read_table(example_file(example.table, ".csv")))
    baseline = fitted.get(analysis, progress).baseline
    model = CachedModel(recording.model.identity, _no_live_model, recording.replies)
    with suppress(EndOfRecordingError):  # the background job takes over from there
        while analysis.wants_proposals:
            analysis = next_proposal(analysis, baseline, model, progress)(analysis)
    return store.update(analysis.id, lambda _: analysis.but(recorded_cards=analysis.proposed))


def open_gpi_example(name: str, store: Store) -> Analysis:
    """Nothing is recorded: the model reads its texts or images as it would any others."""
    example = describe_example(name)
    analysis = Analysis(kind="gpi", title=example.title, study=example.study, gpi=example.gpi, started=True)
    images = {IMAGES: example_file(name, ".zip").read_bytes()} if example.study.image else {}
    return store.create(analysis, read_table(example_file(name, ".csv")), images)


def _no_live_model(progress: Progress) -> LanguageModel:
    raise EndOfRecordingError


def record(name: str, model: ModelSpec, progress: Progress) -> None:
    example, models = describe_example(name), cache(open_model)
    analysis = example.analysis(model)
    sample = prepare(read_table(example_file(example.table, ".csv")), example.study)
    imputer = new_imputer(analysis, fit_baseline(sample, analysis.seed, progress))
    analysis = analysis.ask_for_drills(worth_hiding(imputer.baseline)[: USUAL_DRILLS[analysis.method]])
    analysis = finish(analysis, imputer, models, progress)
    # Counterfactuals for every set of cards, so that no order of decisions needs the live model.
    for count in range(1, len(analysis.cards) + 1):
        for accepted in itertools.combinations(analysis.undecided, count):
            if isinstance(imputer := up_to_date(imputer, analysis), RowImputer):
                topic = Topic.counterfactuals(accepted, model.identity)
                analysis = ask_rows(analysis, imputer, topic, models, progress)(analysis)
    trials = {trial.column: trial for trial in analysis.trials}
    recording = Recording(model=model, replies=analysis.replies, row_answers=analysis.row_answers, trials=trials)
    parts = (
        f'"{part}": {{\n'
        + ",\n".join(f"{json.dumps(key)}: {json.dumps(each)}" for key, each in entries.items())
        + "\n}"
        for part, entries in recording.model_dump().items()
    )
    example_file(name, ".replies.json").write_text(f"{{{', '.join(parts)}}}\n", encoding="utf-8")


if __name__ == "__main__":
    for wanted in sys.argv[1:] or EXAMPLES:
        record(wanted, ModelSpec(), Progress(print))
