"""Each saved analysis's fitted study, computed once per process and shared by pages and jobs."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from proci_engine.analysis.gpi_result import GpiResult, conclude_gpi
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.store import IMAGES, VECTORS, Store
from proci_engine.confounders.baseline import Baseline, fit_baseline
from proci_engine.confounders.elicited import ElicitedImputer
from proci_engine.confounders.rows.imputer import RowImputer
from proci_engine.confounders.rows.records import Records
from proci_engine.data.sample import prepare
from proci_engine.gpi.inputs import prepare_gpi, represent
from proci_engine.runtime.progress import Progress, holding

AnyImputer = ElicitedImputer | RowImputer
Value = TypeVar("Value")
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
    value: Any = None


class FittedStudies:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._slots: OrderedDict[str, _Slot] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, analysis: Analysis, progress: Progress) -> AnyImputer:
        def fit() -> AnyImputer:
            sample = prepare(self._store.table(analysis.id), analysis.study)
            return new_imputer(analysis, fit_baseline(sample, analysis.seed, progress))

        return up_to_date(
            self._once(analysis.model_dump_json(include={"id", "study", "seed", "method"}), fit), analysis
        )

    def gpi(self, analysis: Analysis, progress: Progress) -> GpiResult:
        """The first time, this reads the texts or images and saves their vectors."""

        def fit() -> GpiResult:
            store, table = self._store, self._store.table(analysis.id)
            if not analysis.represented:
                data = prepare_gpi(table, analysis.study, analysis.gpi)
                if known := represent(data, analysis.gpi, store.images(analysis.id), progress):
                    progress.check()
                    store.attach(analysis.id, VECTORS, known.to_bytes())
            return conclude_gpi(analysis, table, store.representation(analysis), progress)

        images = self._store.attachment(analysis.id, IMAGES)
        result = self._once(f"{analysis.gpi_question}{images and images.stat().st_mtime_ns}", fit)
        return replace(result, analysis=analysis.with_gpi(shape=result.fitted.shape))

    def forget(self, analysis_id: str) -> None:
        with self._lock:
            self._slots = OrderedDict((key, slot) for key, slot in self._slots.items() if analysis_id not in key)

    def _once(self, key: str, compute: Callable[[], Value]) -> Value:
        with self._lock:
            slot = self._slots.setdefault(key, _Slot())
            self._slots.move_to_end(key)
            if len(self._slots) > KEPT_IN_MEMORY:
                self._slots.popitem(last=False)
        with holding(slot.lock):
            if slot.value is None:
                slot.value = compute()
            return slot.value
