"""Timing one call."""

import time
from collections.abc import Callable
from typing import Any


def timed(compute: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return compute(), time.perf_counter() - start
