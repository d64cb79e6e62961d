"""Running out of memory, as an error that says what to do."""

from collections.abc import Iterator
from contextlib import contextmanager

from proci_engine.runtime.errors import OutOfMemoryError


@contextmanager
def explaining_memory() -> Iterator[None]:
    """It goes by the error's words, since torch has no class for the CPU's case and need not be loaded here."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if "CUDA" in str(error) and "out of memory" in str(error):
            raise OutOfMemoryError(
                "The GPU ran out of memory. Finished work is kept. Close other programs that use it, choose a smaller "
                "model or fewer rows, or start ProCI with PROCI_DEVICE=cpu."
            ) from error
        if isinstance(error, MemoryError) or "DefaultCPUAllocator" in str(error):
            raise OutOfMemoryError(
                "This machine ran out of memory. Finished work is kept. Close other programs, or choose a smaller "
                "model, fewer rows or fewer covariates."
            ) from error
        raise
