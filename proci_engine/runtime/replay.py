"""Repeating a step of many tiny operations on a GPU, where launching them one by one costs more than their work."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from queue import SimpleQueue

import torch

from proci_engine.runtime.device import device

STREAMS = 32  # all that torch has; it hands them out in turn, whether or not they are in use
_recording = threading.Lock()  # torch records one graph at a time


@cache
def _idle_streams() -> SimpleQueue[torch.cuda.Stream]:
    streams = SimpleQueue[torch.cuda.Stream]()
    for _ in range(STREAMS):
        streams.put(torch.cuda.Stream(device()))
    return streams


def replays() -> bool:
    return device().type == "cuda"


@contextmanager
def repeating(step: Callable[[], None]) -> Iterator[Callable[[], None]]:
    """On a GPU the step is recorded as a CUDA graph, so it must work in place and never wait for a result.

    It gets a stream of its own, on which it runs beside other threads' steps.
    """
    if not replays():
        yield step
        return
    with _recording:
        idle = _idle_streams()
    stream, graph, recorded = idle.get(), torch.cuda.CUDAGraph(), threading.Event()

    def repeat() -> None:
        if recorded.is_set():
            graph.replay()
            return
        with _recording:
            step()  # recording runs nothing, and libraries must have set themselves up before it
            graph.capture_begin(capture_error_mode="thread_local")
            try:
                step()
            finally:
                graph.capture_end()
        recorded.set()

    stream.wait_stream(torch.cuda.current_stream(device()))
    try:
        with torch.cuda.stream(stream), torch.autograd.set_multithreading_enabled(False):
            yield repeat
    finally:
        stream.synchronize()
        idle.put(stream)
