"""Fitting the estimators in the background, so that a page can show each as it finishes."""

import logging
import threading
from collections import OrderedDict
from dataclasses import dataclass, field

from proci_engine.analysis.fitted import KEPT_IN_MEMORY
from proci_engine.analysis.record import Analysis
from proci_engine.confounders.belief import Confounder
from proci_engine.confounders.comparison import Comparison, compare_estimators
from proci_engine.confounders.imputer import Imputer
from proci_engine.estimators.estimate import Estimate
from proci_engine.estimators.grids import grid_named
from proci_engine.estimators.registry import ESTIMATORS
from proci_engine.runtime.errors import CancelledError, ProciError
from proci_engine.runtime.memory import explaining_memory
from proci_engine.runtime.progress import Progress


@dataclass
class Comparing:
    accepted: list[Confounder]
    grid: str
    measured: dict[str, Estimate]  # passed on to the next comparison on the same grid
    found: dict[str, Comparison] = field(default_factory=dict)
    progress: Progress = field(default_factory=Progress)
    error: str | None = None
    finished: threading.Event = field(default_factory=threading.Event)

    def work(self, imputer: Imputer) -> None:
        names, grid = [name for name in ESTIMATORS if name not in self.found], grid_named(self.grid)
        try:
            with explaining_memory():
                fitting = compare_estimators(imputer, self.accepted, names, self.progress, grid, self.measured)
                for name, each in fitting:
                    self.found = self.found | {name: each}  # a new dict, since a page may be reading the old one
        except CancelledError:
            pass
        except ProciError as error:
            self.error = str(error)
        except Exception as error:  # a thread has no caller to raise to
            logging.getLogger(__name__).exception("An estimator failed")
            self.error = f"{self.progress.message} failed ({type(error).__name__}; details are in the terminal)."
        finally:
            self.finished.set()


class Comparisons:
    """One comparison for each recent analysis."""

    def __init__(self) -> None:
        self._latest: OrderedDict[str, Comparing] = OrderedDict()
        self._lock = threading.Lock()

    def forget(self, analysis_id: str) -> None:
        with self._lock:
            if old := self._latest.pop(analysis_id, None):
                old.progress.cancel()

    def ensure(self, analysis: Analysis, imputer: Imputer, grid: str | None = None, resume: bool = False) -> Comparing:
        """Without a grid, the one in use stays, unless the confounders have changed: then it is the quick one."""
        with self._lock:
            old = self._latest.pop(analysis.id, None)
            current = old if old and old.accepted == analysis.accepted and grid in (None, old.grid) else None
            if current is None or resume:
                grid = current.grid if current else grid or "quick"
                measured = old.measured if old and old.grid == grid else {}
                current = Comparing(analysis.accepted, grid, measured, current.found if current else {})
                if old:
                    old.progress.cancel()
                threading.Thread(target=current.work, args=(imputer,), name="proci-estimators", daemon=True).start()
            self._latest[analysis.id] = current
            if len(self._latest) > KEPT_IN_MEMORY:
                self._latest.popitem(last=False)[1].progress.cancel()
            return current
