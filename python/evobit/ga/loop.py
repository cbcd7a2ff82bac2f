"""The loop: breed, repair, score, record, until something says stop."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator

from evobit import _checks
from evobit._types import Floats, Mask
from evobit.ga.checkpoint import Checkpoint
from evobit.ga.history import History, Record
from evobit.ga.pace import OutOfTime
from evobit.ga.problem import Problem, State, Turn, breeding_stream
from evobit.ga.strategies import Strategy

Callback: TypeAlias = Callable[[State], object]
"""Called after each generation. Returning True ends the run."""


@dataclass(frozen=True, kw_only=True)
class Stop:
    """When a run ends. The clock starts when this is made."""

    n_generations: int | None = None
    max_time: float | None = None
    target: float | None = None
    patience: int | None = None
    began: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        for name in ("n_generations", "patience"):
            if getattr(self, name) is not None:
                _checks.integer(name, getattr(self, name), 1)
        if self.max_time is not None:
            _checks.number("max_time", self.max_time, 0, math.inf)
        if self.target is not None:
            _checks.number("target", self.target, -math.inf, math.inf)

    @property
    def deadline(self) -> float:
        return math.inf if self.max_time is None else self.began + self.max_time

    def reason(self, history: History, last_gain: int) -> str | None:
        if not history:
            return None
        if self.target is not None and history[-1].best >= self.target:
            return "target"
        if self.patience is not None and len(history) - last_gain >= self.patience:
            return "patience"
        if len(history) == self.n_generations:
            return "n_generations"
        return "max_time" if time.monotonic() > self.deadline else None


class Outcome(NamedTuple):
    state: State
    """After the last whole generation; if there was none, the first population, unscored."""
    stopped_by: str
    """A field of `Stop`, "callback" or "interrupt"."""


def run(
    problem: Problem,
    strategy: Strategy,
    stop: Stop,
    *,
    seed: int,
    initial: Mask | None = None,
    callbacks: Callback | Iterable[Callback] | None = None,
    checkpoint: Checkpoint | None = None,
    survive_interrupt: bool = False,
) -> Outcome:
    """Evolve `problem`. Ctrl-C saves and re-raises, or with `survive_interrupt` ends the run."""
    _checks.require_memory("population_size", strategy.population_size, problem.n_bits, 24)
    callbacks = _listed(callbacks)
    state = State(seed, np.empty((0, problem.n_bits), bool), np.empty(0), {}, History())
    if checkpoint:
        saved, checkpoint = checkpoint.resume(stop.n_generations)
        state = saved or state
    last_gain = (
        max(state.history, key=lambda record: record.best).generation if state.history else 0
    )
    try:
        while not (reason := stop.reason(state.history, last_gain)):
            state = _step(problem, strategy, state, initial, stop)
            if callbacks:
                state.history.settle()  # they may keep or pickle the state
            if stop.patience and (
                not last_gain or state.history[-1].best > state.history[last_gain - 1].best
            ):
                last_gain = state.generation
            if checkpoint and checkpoint.is_due():
                checkpoint.save(state)
            answers = [callback(state) for callback in callbacks]
            if any(answer is True or answer is np.True_ for answer in answers):
                return Outcome(state, "callback")
    except OutOfTime:
        reason = "max_time"
        if not state.generation:
            rng = breeding_stream(state.seed, 0)
            population = _populate(problem, strategy, state, initial, rng)
            state = replace(state, population=population, fitness=np.full(len(population), -np.inf))
    except KeyboardInterrupt:
        if not (survive_interrupt and state.generation):
            raise
        reason = "interrupt"
    finally:
        state.history.settle()  # or it would hold on to the problem's data
        if checkpoint and state.generation:
            checkpoint.save(state)
    return Outcome(state, reason)


def _listed(callbacks: Any) -> list[Callback]:
    if callbacks is None:
        return []
    is_one = callable(callbacks) or not isinstance(callbacks, Iterable)
    listed = [callbacks] if is_one else list(callbacks)
    if not all(map(callable, listed)):
        raise TypeError(f"callbacks must be a function or a list of them, not {callbacks!r}")
    return listed


def _step(
    problem: Problem, strategy: Strategy, state: State, initial: Mask | None, stop: Stop
) -> State:
    is_last = state.generation + 1 == stop.n_generations
    memory, history = dict(state.memory), state.history
    turn = Turn(state.seed, state.generation, memory, stop.deadline, history.settle, is_last)
    population = problem.prepare(turn, partial(_populate, problem, strategy, state, initial))
    fitness = problem.score(population, turn)
    record = partial(_record, problem, turn.generation + 1, population, fitness)
    return State(state.seed, population, fitness, memory, history.extended(record))


def _record(problem: Problem, generation: int, population: Mask, fitness: Floats) -> Record:
    return Record.of(generation, population, fitness, problem.rank(population, fitness)[0])


def _populate(
    problem: Problem, strategy: Strategy, state: State, initial: Mask | None, rng: Generator
) -> Mask:
    if state.generation:
        return problem.repair(strategy.breed(state.population, state.fitness, problem, rng), rng)
    population = strategy.first(problem, rng)
    if initial is not None:
        if len(initial) > len(population):
            raise ValueError(
                f"initial has {len(initial)} members, but population_size is {len(population)}"
            )
        population[: len(initial)] = problem.repair(initial, rng)
    return population
