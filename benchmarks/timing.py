"""Timing that the benchmarks share."""

import multiprocessing
import os
import platform
import time
import traceback
from pathlib import Path

import numpy as np


def seconds(call):
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def race(*calls, rounds=5):
    """Seconds as `(round, call)`. The calls take turns, so that a busy moment hits them alike."""
    for call in calls:
        call()
    return np.array([[seconds(call) for call in calls] for _ in range(rounds)])


def apart(call):
    """What `call` returns in a forked child, and the child's peak memory in MB (Linux)."""
    reader, writer = multiprocessing.Pipe(duplex=False)
    if not (child := os.fork()):
        try:
            writer.send(call())
        except BaseException:
            traceback.print_exc()
        os._exit(0)
    writer.close()
    return reader.recv(), os.wait4(child, 0)[2].ru_maxrss // 1024


def spread(ratios):
    """The median, and the range."""
    digits = 0 if np.median(ratios) >= 20 else 1 if np.median(ratios) >= 3 else 2
    low, median, high = (f"{x:,.{digits}f}" for x in np.quantile(ratios, [0, 0.5, 1]))
    return f"{median}x ({low}-{high})"


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def machine():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    return next((x.split(": ")[1] for x in lines if x.startswith("model name")), platform.machine())
