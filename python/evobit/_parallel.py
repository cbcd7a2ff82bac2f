"""How many threads a call may use, and how work fans out to other processes."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache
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
        from threading import current_thread, main_thread

        backend, _ = joblib.parallel.get_active_backend()
        if backend.nesting_level and current_thread() is not main_thread():
            return 1
    return _cores()


def on_cluster() -> bool:
    """Whether the caller has pointed joblib at Dask."""
    joblib = sys.modules.get("joblib")
    return joblib is not None and hasattr(joblib.parallel.get_active_backend()[0], "client")


def fan_out(
    work: Callable[..., Result], items: Iterable[object], *shared: object, n_jobs: int | None
) -> Iterator[Result]:
    """`work(item, *shared)` for each item, in order, through the active joblib backend."""
    from joblib import Parallel, delayed

    calls = (delayed(work)(item, *shared) for item in items)
    results: Iterator[Result] = Parallel(-1 if on_cluster() else n_jobs, return_as="generator")(calls)
    return results


def one_library_thread() -> AbstractContextManager[object]:
    """Hold BLAS and OpenMP to one thread, whose sums do not depend on the number of cores."""
    limit: AbstractContextManager[object] = _thread_pools("sklearn" in sys.modules).limit(limits=1)
    return limit


@cache
def _thread_pools(with_sklearn: bool) -> Any:
    """Finding the pools takes milliseconds; importing scikit-learn adds to them."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
