"""The islands of a search: short, independent runs that report to one archive.

An island is fixed by the seed, its number and the archive that it set out from, so islands may
run in any order and in any process.
"""

import time
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evobit import ga
from evobit._random import seed_from, stream
from evobit._types import Floats, Mask
from evobit.ca import racing
from evobit.ca.arena import Arena
from evobit.ca.fitness import RuleProblem
from evobit.ca.schedules import Schedule
from evobit.ca.tasks import BUILT_IN
from evobit.ga import operators

FINAL_STATES = 65_536
_FINALISTS = 8
_ARCHIVE_SIZE = 200
_PARENTS = 4


class Kind(NamedTuple):
    strategy: ga.Crowding
    plan: str
    n_states: int
    n_generations: int


# Explorers mostly reach the same few families of rules. It is the islands that start from a mix
# of archived rules, the lesser ones included, that find the better families beyond.
EXPLORER = Kind(ga.Crowding(population_size=250), "harder", 512, 200)
REFINER = Kind(ga.Crowding(population_size=200, crossover_rate=0.3), "random", 2048, 60)


class Archive(NamedTuple):
    """The best genomes so far that differ in over a tenth of their bits, best first."""

    genomes: Mask
    record: Floats
    """Rows of (solved, tried), on unbiased starts of the real ring."""

    def merged(self, found: "Archive") -> "Archive":
        genomes, record = (np.concatenate(pair) for pair in zip(self, found, strict=True))
        # A genome that is found again pools its starts.
        genomes, same = np.unique(genomes, axis=0, return_inverse=True)
        pooled = np.zeros((len(genomes), 2))
        np.add.at(pooled, same.ravel(), record)
        order = np.argsort(-racing.estimate(pooled), kind="stable")
        kept = order[operators.spaced(genomes[order], genomes.shape[1] // 10, _ARCHIVE_SIZE)]
        return Archive(genomes[kept], pooled[kept])


class Voyage(NamedTuple):
    """What an island brings back."""

    history: ga.History
    found: Archive
    stopped_by: str
    is_whole: bool


@dataclass(frozen=True)
class Expedition:
    arena: Arena
    seed: int
    initial: Mask | None
    ends_at: float
    """By the wall clock, which other machines share."""

    def kind(self, number: int) -> Kind:
        """Most of the first islands explore, and one in eight of the later ones."""
        if self.initial is not None and number < 5:
            return REFINER
        return (
            EXPLORER
            if stream(self.seed, "kinds", number).random() < max(1 / 8, 4 / (4 + number))
            else REFINER
        )


def voyage(order: tuple[int, int], expedition: Expedition, archive: Archive) -> Voyage:
    """Run island `order[0]` for `order[1]` generations, and race its best on the real ring."""
    number, n_generations = order
    arena, kind, rng = (
        expedition.arena,
        expedition.kind(number),
        stream(expedition.seed, "island", number),
    )
    strategy, n_states, ground, initial = kind.strategy, kind.n_states, arena, None
    if kind is EXPLORER:
        ground = _shrunk(arena, rng)
    else:
        parents = _parents(arena, archive, expedition.initial, number, rng)
        strategy = replace(strategy, population_size=max(strategy.population_size, len(parents)))
        initial = np.resize(parents, (strategy.population_size, parents.shape[1]))
        # Near perfection, a plan must be large to hold enough failures to learn from.
        failures = n_states * (1 - racing.estimate(archive.record).max(initial=0))
        n_states *= int(np.clip(40 / max(failures, 1), 1, 8))
    problem = RuleProblem(
        ground, Schedule(kind.plan, n_states, ground.n_cells, "unbiased"), strategy
    )
    stop = ga.Stop(n_generations=n_generations, max_time=max(0, expedition.ends_at - time.time()))
    state, stopped_by = ga.run(
        problem, strategy, stop, seed=seed_from(rng), initial=initial, survive_interrupt=not number
    )
    ranked = state.population[problem.rank(state.population, state.fitness)]
    leaders = ranked[operators.spaced(ranked, 1, _FINALISTS)]
    is_whole = state.generation == kind.n_generations
    # The first island may be all that there is time for; cut short, it answers with no race.
    if stopped_by == "n_generations" and (number or is_whole):
        if not number and expedition.initial is not None:  # the search never ends below its start
            leaders = np.concatenate([leaders, expedition.initial])
        try:
            record = arena.heat(leaders, FINAL_STATES, rng, stop.deadline)
        except ga.OutOfTime:
            stopped_by = "max_time"
        else:
            finished = record[:, 1] == FINAL_STATES
            found = Archive(_aligned(arena, leaders[finished], archive.genomes), record[finished])
            return Voyage(state.history, found, stopped_by, is_whole)
    return Voyage(state.history, Archive(leaders[:1], np.zeros((1, 2))), stopped_by, False)


def _parents(
    arena: Arena, archive: Archive, initial: Mask | None, number: int, rng: Generator
) -> Mask:
    if initial is not None and not number:
        return initial
    pool = archive.genomes if initial is None else np.concatenate([archive.genomes, initial])
    # Ranks are drawn evenly on a logarithmic scale.
    parents = pool[((len(pool) + 1) ** rng.random(_PARENTS)).astype(int) - 1]
    return _aligned(arena, parents, parents[:1])


def _aligned(arena: Arena, genomes: Mask, others: Mask) -> Mask:
    """Each genome or its mirror image, whichever is nearer one of `others`.

    The built-in tasks cannot tell the two apart, so they should share a niche, and breed alike.
    """
    if not len(others) or not isinstance(arena.evaluator.task, str):
        return genomes
    images = arena.encoding.mirrored(genomes)
    as_is, flipped = (operators.distances(g, others).min(axis=1) for g in (genomes, images))
    return np.where((flipped < as_is)[:, None], images, genomes)


def _shrunk(arena: Arena, rng: Generator) -> Arena:
    """A shorter, cheaper ring; a user's task may need the real one.

    Its size varies, since each size favours its own rules.
    """
    n_cells, task = max(49, int(rng.uniform(0.35, 0.65) * arena.n_cells) | 1), arena.evaluator.task
    if n_cells >= arena.n_cells or not isinstance(task, str):
        return arena
    steps = BUILT_IN[task].short_ring_patience * arena.steps * n_cells / arena.n_cells
    return Arena(arena.evaluator, arena.encoding, n_cells, int(steps))
