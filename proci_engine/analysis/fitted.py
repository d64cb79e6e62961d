"""Each saved analysis's fitted study, computed once per process and shared by pages and jobs."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field

from proci_engine.analysis.record import Analysis
from proci_engine.analysis.store import Store
from proci_engine.confounders.baseline import fit_baseline
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.data.sample import prepare
from proci_engine.runtime.progress import Progress

KEPT_IN_MEMORY = 8


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    imputer: ElicitedImputer | None = None


class FittedStudies:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._slots: OrderedDict[str, _Slot] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, analysis: Analysis, progress: Progress) -> ElicitedImputer:
        key = analysis.model_dump_json(include={"id", "study", "seed"})
        with self._lock:
            slot = self._slots.setdefault(key, _Slot())
            self._slots.move_to_end(key)
            if len(self._slots) > KEPT_IN_MEMORY:
                self._slots.popitem(last=False)
        with slot.lock:
            if slot.imputer is None:
                sample = prepare(self._store.table(analysis.id), analysis.study)
                slot.imputer = ElicitedImputer(fit_baseline(sample, analysis.seed, progress))
            return slot.imputer
