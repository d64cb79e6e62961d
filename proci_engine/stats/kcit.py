"""Is y independent of t given z?"""

from dataclasses import dataclass
from typing import Any

from proci_engine.runtime.errors import InputError
from proci_engine.stats.arguments import as_matrices
from proci_engine.stats.features import standardise
from proci_engine.stats.kcit_exact import exact_test
from proci_engine.stats.kcit_fast import FastTest


@dataclass(frozen=True)
class KcitResult:
    statistic: float
    p_value: float
    method: str


def kcit(y: Any, t: Any, z: Any, method: str = "auto", seed: int = 0) -> KcitResult:
    """Kernel conditional independence test. A small p-value says that y and t are dependent given z.

    Each argument is a vector, or rows by columns. "auto" is linear in the rows; "exact" is Zhang et al. (2011).
    """
    if method not in ("auto", "exact"):
        raise InputError(f"There is no method '{method}'. Use 'auto' or 'exact'.")
    y, t, z = as_matrices(y=y, t=t, z=z)
    if not (standardise(y).any() and standardise(t).any()):
        return KcitResult(0.0, 1.0, method)  # a constant is independent of everything
    return KcitResult(*(exact_test(y, t, z) if method == "exact" else FastTest(t, z, seed).run(y)), method)
