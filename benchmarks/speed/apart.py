"""Running one contender in a process of its own, so that its memory and its threads are its own."""

import multiprocessing
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any


def apart(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """What it returns, and the process's peak memory in gigabytes, imports included."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def _with_peak(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    found = function(*arguments)
    status = Path("/proc/self/status")  # getrusage would report the parent's peak if that is higher
    peak = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return found, int(peak[1]) * 1024 / 1e9 if peak else float("nan")
