"""Independent fits, which go through joblib and so can be spread over a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from proci_engine.runtime.errors import ClusterError

Result = TypeVar("Result")
CONNECTING_SECONDS = 10


def fit_each(calls: Sequence[Callable[[], Result]]) -> Iterator[Result]:
    """Their results, in order. On one machine they take turns, since each already uses every core."""
    from joblib import Parallel, delayed

    if len(calls) < 2:  # it stays here, so that the fits within it can be spread
        return (call() for call in calls)
    return iter(Parallel(return_as="generator", batch_size=1)(delayed(_whole)(call) for call in calls))


def _whole(call: Callable[[], Result]) -> Result:
    from joblib import parallel_config

    with parallel_config(backend="sequential"):
        return call()


def _release() -> str:
    from proci_engine.runtime.device import device
    from proci_engine.runtime.versions import versions

    return f"ProCI {versions()['proci']} on {device().type}"


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Within it, this thread's fits go to the workers of that Dask scheduler. With None they stay here."""
    if address is None:
        yield
        return
    try:
        import distributed
        from joblib import parallel_config
    except ImportError as error:
        raise ClusterError("A cluster needs Dask. Install ProCI with that extra: pip install '.[dask]'.") from error
    try:
        client = distributed.Client(address, timeout=CONNECTING_SECONDS)
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"No Dask scheduler answered at {address}. Start it, and give its address like tcp://host:8786."
        ) from error
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client.wait_for_workers(1, CONNECTING_SECONDS)
            releases = set(client.run(_release).values())
        except TimeoutError as error:
            raise ClusterError(f"The scheduler at {address} has no workers. Start one with `dask worker`.") from error
        except ImportError as error:
            raise ClusterError(f"A worker lacks {error.name}. Install ProCI on every worker.") from error
        if others := releases - {_release()}:
            raise ClusterError(
                f"A worker has {others.pop()}, and this is {_release()}. Use one version, and one PROCI_DEVICE."
            )
        try:
            with parallel_config(backend="dask", client=client):
                yield
        except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            raise ClusterError(
                f"The cluster at {address} lost a fit. See whether a worker ran out of memory, then run it again."
            ) from error
