"""How many threads a call may use, and how work fans out to other processes."""

import os
import sys
import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager
from functools import cache
from threading import current_thread, main_thread
from typing import Any, TypeVar

from evobit import _checks, _core

Result = TypeVar("Result")
MAX_JOBS = 4096


def threads(n_jobs: int | None) -> int:
    """The threads for a native loop. Negative values count back from all cores, as in joblib."""
    if n_jobs is None:
        return _fair_share()
    n_jobs = _checks.integer("n_jobs", n_jobs, -MAX_JOBS, MAX_JOBS)
    if n_jobs == 0:
        raise ValueError("n_jobs must be None, positive, or negative to count back; not 0")
    return n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs)


@cache
def _cores() -> int:
    return _core.cores()


def _fair_share() -> int:
    # joblib and Dask give each worker process its share in this variable; threads get no word.
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdigit():
        return max(1, min(int(limit), _cores()))
    if joblib := sys.modules.get("joblib"):
        backend, _ = joblib.parallel.get_active_backend()
        if backend.nesting_level and current_thread() is not main_thread():
            return 1
    return _cores()


def _cluster() -> Any:
    """The Dask client that the caller has pointed joblib at, if any."""
    joblib = sys.modules.get("joblib")
    return joblib and getattr(joblib.parallel.get_active_backend()[0], "client", None)


def processes(n_jobs: int | None) -> int:
    """The workers that `fan_out` would use. None means this process, unless joblib is told more."""
    from joblib import effective_n_jobs

    return max(2, effective_n_jobs(-1)) if _cluster() else int(effective_n_jobs(n_jobs))


class Shared:
    """A large argument of `fan_out`, which a cluster is sent once however often it is used."""

    def __init__(self, value: object) -> None:
        self.value = value
        self._copy: Any = None

    def handle(self) -> object:
        if not (client := _cluster()):
            return self.value
        if self._copy is None or self._copy.client is not client or self._copy.status != "finished":
            [self._copy] = client.scatter([self.value], broadcast=True, hash=False)
        return self._copy

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return Shared, (self.value,)


def fan_out(
    work: Callable[..., Result], items: Iterable[object], *constants: object, n_jobs: int | None
) -> Generator[Result, None, None]:
    """`work(item, *constants)` for each item, in order, through the active joblib backend."""
    from joblib import Parallel, delayed

    if processes(n_jobs) == 1:
        constants = tuple(c.value if isinstance(c, Shared) else c for c in constants)
        yield from (work(item, *constants) for item in items)
        return
    constants = tuple(c.handle() if isinstance(c, Shared) else c for c in constants)
    calls = (delayed(_as_worker)(work, item, *constants) for item in items)
    with warnings.catch_warnings():
        # A caller that stops early has no use for the rest.
        warnings.filterwarnings("ignore", ".*You could benefit from adjusting the input task")
        yield from Parallel(-1 if _cluster() else n_jobs, return_as="generator", batch_size=1)(
            calls
        )


def _as_worker(work: Callable[..., Result], *arguments: Any) -> Result:
    """The cores are already shared out, so a worker fans out no further."""
    from joblib import parallel_config

    with parallel_config(backend="sequential", n_jobs=1):
        # When a cluster is down to one core, joblib calls this here, with the handles unresolved.
        return work(*(a.result() if type(a).__name__ == "Future" else a for a in arguments))


def one_library_thread() -> AbstractContextManager[object]:
    """Hold BLAS and OpenMP to one thread, whose sums do not depend on the number of cores."""
    limit: AbstractContextManager[object] = _thread_pools("sklearn" in sys.modules).limit(limits=1)
    return limit


@cache
def _thread_pools(with_sklearn: bool) -> Any:
    """Finding the pools takes milliseconds; importing scikit-learn adds to them."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
