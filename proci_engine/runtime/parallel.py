"""Independent calls on a pool of threads."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from typing import TypeVar

from proci_engine.runtime.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")
POLL_SECONDS, SILENT_SECONDS = 0.2, 15.0


def parallel_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    workers: int,
    progress: Progress,
    silence: Callable[[], str],
) -> Iterator[tuple[int, Result]]:
    """Yield (position, result) as calls finish.

    After a failure nothing new starts, but calls under way are still yielded: they may have been paid for.
    While none finishes for long, `silence` says why.
    """
    pool = ThreadPoolExecutor(workers)
    pending = {pool.submit(function, item): position for position, item in enumerate(items)}
    failure: BaseException | None = None
    doing, heard = progress.message, time.monotonic()
    try:
        while pending:
            for future in wait(pending, POLL_SECONDS, FIRST_COMPLETED).done:
                heard = time.monotonic()
                position = pending.pop(future)
                if future.exception() is None:
                    yield position, future.result()
                else:
                    failure = failure or future.exception()
            if failure:
                pending = {future: position for future, position in pending.items() if not future.cancel()}
            progress.report(silence() if time.monotonic() - heard > SILENT_SECONDS else doing, progress.fraction)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if failure:
        raise failure
