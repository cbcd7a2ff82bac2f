"""Every public call and command on a small, a usual and a ten times larger input (Linux).

    python benchmarks/everything.py [WORD ...]     only the cases whose names hold a WORD

`reproduce voting-ga` is timed only if EVOBIT_DATA names the folder of data sets.
Each size runs in a process of its own. docs/benchmarks.md explains the columns.
"""

import subprocess
import sys
import time
from collections import Counter
from functools import partial, wraps

import numpy as np
from cases import CASES, lookup
from threadpoolctl import threadpool_limits
from timing import apart, header, machine, row, seconds

from evobit import _core

ENOUGH_SECONDS = 1.5


class Clocks:
    """The seconds spent in the core, and in all the work that a call wraps."""

    def __init__(self, work):
        self.spent, self._depth = Counter(), Counter()
        for name in ("Automata", "Scorer", "draw_fair"):
            setattr(_core, name, self._native(getattr(_core, name)))
        for owner, name in work:
            setattr(owner, name, self._timed(("work",), getattr(owner, name)))

    def _timed(self, kinds, function):
        @wraps(function, updated=())
        def timed(*arguments, **options):
            outermost = [kind for kind in kinds if not self._depth[kind]]
            self._depth.update(kinds)
            began = time.perf_counter()
            result = function(*arguments, **options)
            self.spent.update(dict.fromkeys(outermost, time.perf_counter() - began))
            self._depth.subtract(kinds)
            return result

        return timed

    def _native(self, maker):
        """The core's classes cannot be patched, so their objects get a stand-in."""
        in_core = partial(self._timed, ("core", "work"))

        class StandIn:
            def __init__(self, *arguments):
                self._real = in_core(maker)(*arguments)

            def __getattr__(self, name):
                return in_core(getattr(self._real, name))

        return StandIn


def rounds(*calls):
    """Median seconds of calls that take turns: up to 15 times, or once if that takes long."""
    times = []
    while len(times) < 15 and np.sum(times) < ENOUGH_SECONDS * len(calls):
        times.append([seconds(call) for call in calls])
    return np.median(times, axis=0)


def measure(case, size):
    """Seconds for the call, and the shares of them in the core and in all the work under it."""
    call = case.call(size)
    if case.script:
        taken, plain = rounds(call, case.script(size))
        return taken, 0, plain / taken
    if case.work is None:
        return *rounds(call), 0, 0
    [taken], clocks, shares = rounds(call), Clocks(case.work), []

    def clocked():
        clocks.spent.clear()
        whole = seconds(call)
        shares.append([clocks.spent["core"] / whole, clocks.spent["work"] / whole])

    rounds(clocked)
    return taken, *np.median(shares, axis=0)


def peak_of_command(call):
    """In MB. A child starts with its parent's peak, so a small process stands between."""
    program = (
        "import resource as r, subprocess as s, sys; "
        "s.run(sys.argv[1:], stdout=s.DEVNULL, check=True); "
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    )
    line = [sys.executable, "-c", program, *call.args[0]]
    return int(subprocess.check_output(line, cwd=call.keywords["cwd"]))


def main(*words):
    print(machine())
    lookup(1)()
    times = ("small, ms", "usual, ms", "10x, ms")
    header(
        "call, what grows", "sizes", *times, "peak MB added", "in the core", "wrapper", "x baseline"
    )
    for name, case in CASES.items():
        if words and not any(word in name for word in words):
            continue
        case.call(case.small)()  # imports and caches
        idle = apart(lambda: None)[1]
        sizes = (case.small, case.usual, 10 * case.usual)
        runs = [apart(partial(measure, case, size)) for size in sizes]
        taken, core, work = np.array([figures for figures, _ in runs]).T
        case.call(case.usual)  # writes any file that the baseline reads
        slower = case.baseline and rounds(case.baseline(case.usual))[0]
        row(
            name,
            f"{case.small:,} / {case.usual:,}",
            *(f"{1e3 * t:,.{int(t < 0.01) + int(t < 0.001)}f}" for t in taken),
            peak_of_command(case.call(sizes[2]))
            if case.script
            else max(0, runs[2][1] - idle)
            if case.work is not None
            else "",
            f"{core[1]:.0%} / {core[2]:.0%}" if core[1] else "",
            f"{1 / work[1] - 1:.0%} / {1 / work[2] - 1:.0%}" if work[1] else "",
            f"{slower / case.baseline_share / taken[1]:,.{1 + int(slower < taken[1])}f}"
            if slower
            else "",
        )


if __name__ == "__main__":
    # scikit-learn's OpenMP threads would hang in the forked children.
    with threadpool_limits(1, user_api="openmp"):
        main(*sys.argv[1:])
