"""Growing shortlists in the background, with one worker for each model server and one for this machine."""

import logging
import threading
from dataclasses import dataclass, field

from proci_engine.analysis.fitted import FittedStudies
from proci_engine.analysis.growth import next_proposal
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.store import Store
from proci_engine.llm.loading import open_model
from proci_engine.llm.providers import ModelSpec
from proci_engine.runtime.errors import CancelledError, ProciError
from proci_engine.runtime.progress import Progress


@dataclass
class Job:
    analysis_id: str
    model: ModelSpec
    api_key: str | None = field(repr=False)
    cards_waiting: int
    progress: Progress = field(default_factory=Progress)
    error: str | None = None
    finished: threading.Event = field(default_factory=threading.Event)


class Jobs:
    def __init__(self, store: Store, fitted: FittedStudies) -> None:
        self._store, self._fitted = store, fitted
        self._jobs: dict[str, Job] = {}
        self._queues: dict[str | None, list[Job]] = {}
        self._lock = threading.Lock()

    def ensure(self, analysis: Analysis, api_key: str | None = None) -> Job | None:
        """The job that is growing this list or failed to, started if one is due."""
        with self._lock:
            job = self._jobs.get(analysis.id)
            if job and (job.error or not job.finished.is_set()):
                job.cards_waiting = len(analysis.undecided)
                return job
            if analysis.paused or not analysis.wants_proposals:
                return None
            job = self._jobs[analysis.id] = Job(analysis.id, analysis.model, api_key, len(analysis.undecided))
            job.progress.message = "Waiting for the model"
            server = analysis.model.base_url
            if server not in self._queues:
                threading.Thread(target=self._work, args=(server,), name="proci-model", daemon=True).start()
            self._queues.setdefault(server, []).append(job)
            return job

    def dismiss(self, analysis_id: str) -> None:
        """Stop the analysis's job, or forget its error, so that a new one can start."""
        with self._lock:
            if job := self._jobs.pop(analysis_id, None):
                job.progress.cancel()

    def _work(self, server: str | None) -> None:
        while True:
            with self._lock:
                queue = self._queues[server]
                if not queue:
                    del self._queues[server]
                    return
                # Someone with nothing to read goes before someone whose next card is merely being prepared.
                job = min(queue, key=lambda job: job.cards_waiting)
            if not self._step(job):
                with self._lock:
                    queue.remove(job)
                    job.api_key = None
                    job.finished.set()

    def _step(self, job: Job) -> bool:
        """Add one card, and say whether more are wanted."""
        try:
            job.progress.check()
            analysis = self._store.load(job.analysis_id)
            if analysis.wants_proposals and not analysis.paused and analysis.model == job.model:
                baseline = self._fitted.get(analysis, job.progress).baseline
                model = open_model(job.model, job.api_key, analysis.replies)
                analysis = self._store.update(analysis.id, next_proposal(analysis, baseline, model, job.progress))
                job.cards_waiting = len(analysis.undecided)
                return analysis.wants_proposals
        except CancelledError:
            pass
        except ProciError as error:
            job.error = str(error)
        except Exception as error:  # the worker must outlive any one job
            logging.getLogger(__name__).exception("A proposal failed")
            job.error = f"The proposal failed ({type(error).__name__}; details are in the terminal). Try again."
        return False
