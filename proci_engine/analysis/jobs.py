"""Asking models in the background, with one worker for each model server and two for this machine."""

import logging
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from proci_engine.analysis.fitted import FittedStudies
from proci_engine.analysis.growth import next_step
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.store import Store
from proci_engine.confounders.rows.imputer import RowImputer
from proci_engine.confounders.rows.topics import Topic
from proci_engine.llm.loading import open_model
from proci_engine.llm.providers import ModelSpec
from proci_engine.runtime.errors import CancelledError, ProciError
from proci_engine.runtime.memory import explaining_memory
from proci_engine.runtime.progress import Progress

WAITING = "Waiting for the model"


@dataclass(eq=False)
class Job:
    analysis_id: str
    models: tuple[ModelSpec, ModelSpec]  # for proposals, and for counterfactuals
    api_keys: dict[str | None, str] = field(repr=False)  # by address
    cards_waiting: int
    saved: datetime  # of the latest version of the analysis that it has worked on
    topic: Topic | None = None
    progress: Progress = field(default_factory=Progress)
    error: str | None = None
    finished: threading.Event = field(default_factory=threading.Event)

    def overtaken(self, analysis: Analysis) -> bool:
        """Whether a click has made another topic more urgent. A local model can switch and lose only a few rows."""
        topic, wanted = self.topic, analysis.open_topics
        if topic is None or analysis.model_for(topic).base_url or analysis.saved < self.saved:
            return False
        return topic.key not in analysis.row_answers and (not wanted or wanted[0].key != topic.key)


class Jobs:
    def __init__(self, store: Store, fitted: FittedStudies) -> None:
        self._store, self._fitted = store, fitted
        self._jobs: dict[str, Job] = {}
        self._queues: dict[str | None, list[Job]] = {}
        self._lock = threading.Lock()

    def ensure(self, analysis: Analysis, api_keys: Mapping[str | None, str] | None = None) -> Job | None:
        """The job that is growing this list or failed to, started if one is due."""
        with self._lock:
            job = self._jobs.get(analysis.id)
            if job and not job.error and job.overtaken(analysis):
                job.progress.cancel()
                del self._jobs[analysis.id]
            elif job and (job.error or not job.finished.is_set()):
                job.cards_waiting = len(analysis.undecided)
                return job
            if analysis.paused or not analysis.wants_work or analysis.unapproved_servers:
                return None
            models, keys = (analysis.model, analysis.judge), dict(api_keys or {})
            job = self._jobs[analysis.id] = Job(analysis.id, models, keys, len(analysis.undecided), analysis.saved)
            job.progress.message = WAITING
            server = "gpi" if analysis.kind == "gpi" else analysis.model.base_url  # GPI has models of its own
            if server not in self._queues:
                threading.Thread(target=self._work, args=(server,), name="proci-model", daemon=True).start()
            self._queues.setdefault(server, []).append(job)
            return job

    def dismiss(self, analysis_id: str) -> Job | None:
        """Stop the analysis's job, or forget its error, so that a new one can start."""
        with self._lock:
            if job := self._jobs.pop(analysis_id, None):
                job.progress.cancel()
            return job

    def _work(self, server: str | None) -> None:
        while True:
            with self._lock:
                queue = self._queues[server]
                if not queue:
                    del self._queues[server]
                    return
                # Someone with nothing to read goes before someone whose next card is merely being prepared.
                job = min(queue, key=lambda job: job.cards_waiting)
            unfinished = self._guarded_step(job)
            with self._lock:
                queue.remove(job)
                if unfinished:
                    queue.append(job)  # equals take turns
                else:
                    job.api_keys, job.topic = {}, None
                    job.finished.set()

    def _guarded_step(self, job: Job) -> bool:
        try:
            job.progress.check()
            with explaining_memory(), self._store.noting(job.analysis_id):
                return self._step(job)
        except CancelledError:
            pass
        except ProciError as error:
            job.error = str(error)
        except Exception as error:  # the worker must outlive any one job
            logging.getLogger(__name__).exception("A step failed")
            job.error = f"The step failed ({type(error).__name__}; details are in the terminal). Try again."
        return False

    def _step(self, job: Job) -> bool:
        """Add one card or one topic's answers, and say whether more is wanted."""
        analysis = self._store.load(job.analysis_id)
        job.saved = analysis.saved
        if analysis.kind == "gpi":
            self._finish_gpi(analysis, job.progress)
            return False
        if not analysis.wants_work or analysis.paused or (analysis.model, analysis.judge) != job.models:
            return False
        job.topic = next(iter(analysis.open_topics), None)
        change = next_step(
            analysis,
            self._fitted.get(analysis, job.progress),
            lambda spec: open_model(spec, job.api_keys.get(spec.base_url), analysis.replies),
            job.progress,
        )
        job.topic = None
        latest = self._store.update(analysis.id, change)
        self._prepare(latest, job.progress)
        job.cards_waiting, job.saved = len(latest.undecided), latest.saved
        job.progress.message, job.progress.fraction = WAITING, None
        return latest.wants_work

    def _finish_gpi(self, analysis: Analysis, progress: Progress) -> None:
        shape = self._fitted.gpi(analysis, progress).fitted.shape

        def change(latest: Analysis) -> Analysis:
            progress.check()  # once stopped, the study may have been described anew
            return latest.with_gpi(shape=shape).but(represented=True)

        self._store.update(analysis.id, change)

    def _prepare(self, analysis: Analysis, progress: Progress) -> None:
        """Refit for the card in view now, so that the page need not make the analyst wait for it."""
        imputer = self._fitted.get(analysis, progress)
        if isinstance(imputer, RowImputer) and analysis.undecided and imputer.knows(analysis.undecided[0]):
            imputer.refit([*analysis.accepted, analysis.undecided[0]], progress)
