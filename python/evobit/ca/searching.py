"""The best rule that can be found in a given time."""

import math
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from evobit import ga
from evobit._parallel import fan_out, threads
from evobit._random import seed_from
from evobit._types import Seed
from evobit.ca import racing
from evobit.ca.arena import set_up
from evobit.ca.evaluator import Evaluator
from evobit.ca.islands import FINAL_STATES, Archive, Expedition, Voyage, voyage
from evobit.ca.result import ARCHIVE_SIZE, Result, check_test_states, conclude
from evobit.ca.rule import Rules
from evobit.ca.tasks import Task
from evobit.ga.checkpoint import Folder

DEFAULT_SECONDS = 60


def search(
    task: str | Task = "density",
    *,
    max_time: float | None = None,
    n_generations: int | None = None,
    radius: int = 3,
    n_cells: int = 149,
    steps: int | None = None,
    boundary: str = "periodic",
    n_phases: int = 1,
    symmetric: bool | None = None,
    initial: Rules | None = None,
    n_test_states: int = 200_000,
    checkpoint: Folder | None = None,
    callback: Callable[[ga.State], object] | None = None,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Result:
    """Find the best rule for `task` that the time allows. Ctrl-C returns the best so far.

    Islands evolve one after another, several at a time where there are cores for it. Some start
    from random rules and some from the archive of the best so far. The other options are those
    of `evolve`.

    Parameters
    ----------
    max_time : float, optional
        Seconds; 60 unless `n_generations` is given. A resumed search gets this much again.
    n_generations : int, optional
        Generations in all islands together. The same count and `random_state` give the same rule.
    initial : rules, optional
        Rules to start the archive with. Without them, the search knows no earlier result.
    callback : callable, optional
        Gets a `ga.State` of the archive after each island. Returning True ends the search.

    Examples
    --------
    >>> search("sync", n_cells=21, n_generations=100, random_state=0).accuracy.mean > 0.9
    True
    """
    if max_time is None and n_generations is None:
        max_time = DEFAULT_SECONDS
    stop = ga.Stop(n_generations=n_generations, max_time=max_time)
    evaluator = Evaluator(task, steps=steps, boundary=boundary, n_jobs=n_jobs)
    check_test_states(n_test_states)
    arena, genomes = set_up(
        evaluator,
        radius=radius,
        n_cells=n_cells,
        n_phases=n_phases,
        symmetric=symmetric,
        initial=initial,
    )
    seed, saved = seed_from(random_state), None
    empty = Archive(np.empty((0, arena.encoding.n_bits), bool), np.empty((0, 2)))
    log = Logbook(seed, 0, empty, empty, ga.History())
    if checkpoint is not None:
        rules = (
            task,
            radius,
            n_cells,
            arena.steps,
            boundary,
            n_phases,
            arena.encoding.n_bits,
            genomes,
        )
        saved = ga.Checkpoint(checkpoint, ("search", rules, None if random_state is None else seed))
        state, saved = saved.resume(n_generations)
        log = Logbook.of(state) if state else log
    expedition = Expedition(
        arena, log.seed, genomes, time.time() + stop.deadline - time.monotonic()
    )
    # Python code stays in this process unless the caller asks; the core then has the threads.
    workers = threads(n_jobs) if isinstance(task, str) else n_jobs
    stopped_by = _reason(log, stop)
    try:
        while not stopped_by:
            with closing(_fleet(expedition, log, n_generations or math.inf, workers)) as voyages:
                for arrival in voyages:
                    was_cut = arrival.stopped_by != "n_generations"
                    if not (was_cut and log.n_islands):
                        log = log.after(arrival)
                    if saved and arrival.is_whole:
                        saved.save(log.state())
                    stopped_by = arrival.stopped_by if was_cut else _reason(log, stop)
                    if callback and callback(log.state()) is True:
                        stopped_by = stopped_by or "callback"
                    if stopped_by:
                        break
    except KeyboardInterrupt:
        if not log.n_islands:
            raise
        stopped_by = "interrupt"
    best = log.archive.genomes[:ARCHIVE_SIZE]
    return conclude(arena, best, log.history, stopped_by, log.seed, n_test_states, stop.deadline)


@dataclass(frozen=True)
class Logbook:
    """A search after `n_islands` islands."""

    seed: int
    n_islands: int
    archive: Archive
    chart: Archive
    """The archive as it was when the present fleet set out."""
    history: ga.History

    def after(self, arrival: Voyage) -> "Logbook":
        history = self.history
        for record in arrival.history:
            history = history.extended(record._replace(generation=len(history) + 1))
        archive = self.archive.merged(arrival.found)
        chart = archive if _fleet_end(self.n_islands) == self.n_islands + 1 else self.chart
        return Logbook(self.seed, self.n_islands + 1, archive, chart, history)

    def state(self) -> ga.State:
        genomes, record = self.archive
        memory = {"n_islands": np.array(self.n_islands), "record": record}
        memory |= {"chart": self.chart.genomes, "chart_record": self.chart.record}
        return ga.State(self.seed, genomes, racing.estimate(record), memory, self.history)

    @classmethod
    def of(cls, state: ga.State) -> "Logbook":
        memory = state.memory
        archive, chart = (
            Archive(state.population, memory["record"]),
            Archive(memory["chart"], memory["chart_record"]),
        )
        return cls(state.seed, int(memory["n_islands"]), archive, chart, state.history)


def _reason(log: Logbook, stop: ga.Stop) -> str | None:
    if log.n_islands and log.archive.record[0, 0] == log.archive.record[0, 1] >= FINAL_STATES:
        return "solved"
    return stop.reason(log.history, 0)


def _fleet_end(number: int) -> int:
    """Islands set out in fleets that share one view of the archive; the first goes alone.

    Sizes do not depend on the cores, so neither does the result.
    """
    end = 1
    while end <= number:
        end += min(64, 4 * (1 + end // 12))
    return end


def _fleet(
    expedition: Expedition, log: Logbook, limit: float, workers: int | None
) -> Generator[Voyage, None, None]:
    orders, left = [], limit - len(log.history)
    for number in range(log.n_islands, _fleet_end(log.n_islands)):
        if left > 0:
            orders.append((number, int(min(left, expedition.kind(number).n_generations))))
            left -= orders[-1][1]
    if not log.n_islands:
        yield voyage(orders[0], expedition, log.chart)
        return
    if workers not in (None, 1):
        arena = expedition.arena
        expedition = replace(
            expedition, arena=replace(arena, evaluator=replace(arena.evaluator, n_jobs=1))
        )
    yield from fan_out(voyage, orders, expedition, log.chart, n_jobs=workers)
