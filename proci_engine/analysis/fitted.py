"""Each saved analysis's fitted study, computed once per process and shared by pages and jobs."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field

from proci_engine.analysis.record import Analysis
from proci_engine.analysis.store import Store
from proci_engine.confounders.baseline import Baseline, fit_baseline
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.confounders.rows.imputer import RowImputer
from proci_engine.confounders.rows.records import Records
from proci_engine.data.sample import prepare
from proci_engine.runtime.progress import Progress, holding

AnyImputer = ElicitedImputer | RowImputer
KEPT_IN_MEMORY = 8


def new_imputer(analysis: Analysis, baseline: Baseline) -> AnyImputer:
    if analysis.method == "rows":
        return up_to_date(RowImputer(baseline, Records(baseline.sample, baseline.seed)), analysis)
    return ElicitedImputer(baseline)


def up_to_date(imputer: AnyImputer, analysis: Analysis) -> AnyImputer:
    if isinstance(imputer, RowImputer):
        return imputer.given(analysis.row_answers, analysis.judge.identity)
    return imputer


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    imputer: AnyImputer | None = None


class FittedStudies:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._slots: OrderedDict[str, _Slot] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, analysis: Analysis, progress: Progress) -> AnyImputer:
        key = analysis.model_dump_json(include={"id", "study", "seed", "method"})
        with self._lock:
            slot = self._slots.setdefault(key, _Slot())
            self._slots.move_to_end(key)
            if len(self._slots) > KEPT_IN_MEMORY:
                self._slots.popitem(last=False)
        with holding(slot.lock):
            if slot.imputer is None:
                sample = prepare(self._store.table(analysis.id), analysis.study)
                slot.imputer = new_imputer(analysis, fit_baseline(sample, analysis.seed, progress))
            return up_to_date(slot.imputer, analysis)
