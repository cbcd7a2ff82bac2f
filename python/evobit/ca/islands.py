"""The islands of a search: short, independent runs that report to one archive.

An island is fixed by the seed, its number and the archive that it set out from, so islands may
run in any order and in any process.
"""

import json
import os
import time
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evobit import ga
from evobit._random import derive, stream
from evobit._types import Floats, Mask
from evobit.ca import racing
from evobit.ca.fitness import Arena, RuleProblem
from evobit.ca.schedules import Schedule
from evobit.ga import operators

P = dict(xp=250, xg=200, xs=512, xr=0.4, xn=3, rp=100, rg=40, rs=4096, rr=1.0, rn=2, share=0.5, mates=4, niche=4, fin=8, temp=8, xr2=0.8, slow=1.5, xc=0.5, tabu=0, z=0.5, lo=59, rc=0.3)
P.update(json.loads(os.environ.get("LAB", "{}")))

ARCHIVE_SIZE = 200
NICHE = P["niche"]
FINAL_STATES = 65_536


class Archive(NamedTuple):
    """The best distinct genomes so far, best first."""

    genomes: Mask
    record: Floats
    """Rows of (solved, tried), on unbiased starts of the real ring."""

    def merged(self, found: "Archive") -> "Archive":
        genomes, record = (np.concatenate(pair) for pair in zip(self, found, strict=True))
        # A genome that is found again pools its starts.
        genomes, same = np.unique(genomes, axis=0, return_inverse=True)
        pooled = np.zeros((len(genomes), 2))
        np.add.at(pooled, same, record)
        share = racing.estimate(pooled)
        at_least = share - 2 * np.sqrt((share * (1 - share) + 1 / pooled[:, 1]) / pooled[:, 1])
        order = np.argsort(-at_least, kind="stable")
        kept = order[operators.spaced(genomes[order], min(NICHE, genomes.shape[1] // 12), ARCHIVE_SIZE)]
        return Archive(genomes[kept], pooled[kept])


class Voyage(NamedTuple):
    """What an island brings back."""

    history: ga.History
    leaders: Mask
    found: Archive | None
    stopped_by: str


@dataclass(frozen=True)
class Expedition:
    arena: Arena
    seed: int
    initial: Mask | None
    ends_at: float
    """By the wall clock, which other machines share."""

    def explores(self, number: int) -> bool:
        """Whether this island starts from random rules, rather than from the archive."""
        if number == 0:
            return self.initial is None
        return bool(stream(self.seed, "kinds", number).random() < P["share"])

    def length(self, number: int) -> int:
        return P["xg"] if self.explores(number) else P["rg"]


def voyage(order: tuple[int, int], expedition: Expedition, archive: Archive) -> Voyage:
    number, n_generations = order
    arena, rng = expedition.arena, stream(expedition.seed, "island", number)
    stop = ga.Stop(n_generations=n_generations, max_time=max(0, expedition.ends_at - time.time()))
    if expedition.explores(number):
        strategy = ga.Crowding(population_size=P["xp"], niche=P["xn"], crossover_rate=P["xc"])
        ground, initial = _shrunk(arena, rng.uniform(P["xr"], P["xr2"])), None
        schedule = Schedule("harder", P["xs"], ground.n_cells, "unbiased")
    else:
        strategy = ga.Crowding(population_size=P["rp"], niche=P["rn"], crossover_rate=P["rc"])
        ground, initial = _shrunk(arena, P["rr"]), expedition.initial
        if number:
            n = len(archive.genomes)
            picks = (np.exp(rng.random(P["mates"]) * np.log(n + 1.0)) - 1).astype(int).clip(0, n - 1)
            initial = _aligned(arena, archive.genomes[picks], archive.genomes[picks[:1]])
        initial = np.resize(initial, (max(len(initial), strategy.population_size), initial.shape[1]))
        strategy = replace(strategy, population_size=len(initial))
        schedule = Schedule("random", P["rs"], ground.n_cells, "unbiased")
    problem = RuleProblem(ground, schedule, strategy)
    if P["tabu"] and expedition.explores(number) and len(archive.genomes):
        from evobit.ca.batch import Batch
        from evobit.ca.rule import mirrored
        b = arena.decode(archive.genomes)
        tw = arena.encoding.encode(Batch(b.tables[:, :, mirrored(np.arange(128))], b.steps))
        known = np.concatenate([archive.genomes, tw]); inner = problem.score
        problem.score = lambda pop, turn: inner(pop, turn) - 0.05 * (operators.distances(pop, known).min(axis=1) <= P["tabu"])
    seed = derive(expedition.seed, "breeding", number)
    state, stopped_by = ga.run(problem, strategy, stop, seed=seed, initial=initial, survive_interrupt=number == 0)
    ranked = state.population[problem.rank(state.population, state.fitness)]
    leaders, found = ranked[operators.spaced(ranked, 1, P["fin"])], None
    if stopped_by == "n_generations" and (number or n_generations == expedition.length(0)):
        try:
            record = arena.heat(leaders, FINAL_STATES, rng, stop.deadline)
            finished = record[:, 1] == FINAL_STATES
            found = Archive(_aligned(arena, leaders[finished], archive.genomes), record[finished])
            leaders = found.genomes
        except ga.OutOfTime:
            stopped_by = "max_time"
    if os.environ.get("LOG") and found:
        from evobit.ca.fitness import winner
        w = winner(found.record)
        print(number, expedition.explores(number), round(time.monotonic() - stop.began, 2), racing.estimate(found.record)[w].round(4), arena.encoding.automaton(leaders[w], 1).hex, state.memory.get("level"), racing.estimate(archive.record)[:3].round(4), flush=True)
    return Voyage(state.history, leaders, found, stopped_by)


def _aligned(arena: Arena, genomes: Mask, others: Mask) -> Mask:
    """Each genome or its mirror image, whichever is nearer one of `others`.

    The built-in tasks cannot tell the two apart, so they should share a niche, and breed alike.
    """
    if not len(others) or not isinstance(arena.evaluator.task, str):
        return genomes
    images = arena.encoding.mirrored(genomes)
    as_is, flipped = (operators.distances(g, others).min(axis=1) for g in (genomes, images))
    return np.where((flipped < as_is)[:, None], images, genomes)


def _shrunk(arena: Arena, share: float) -> Arena:
    """A shorter ring, where a start costs a sixth as much. A user's task may need the real one."""
    n_cells = max(P['lo'], int(share * arena.n_cells) | 1)
    if n_cells >= arena.n_cells or not isinstance(arena.evaluator.task, str):
        return arena
    return Arena(arena.evaluator, arena.encoding, n_cells, int(P['slow'] * arena.steps * n_cells // arena.n_cells))
