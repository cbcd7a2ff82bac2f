"""One run of the GA on rules."""

from collections.abc import Iterable

import numpy as np

from evobit import _checks, ga
from evobit._random import seed_from, stream
from evobit._types import Seed
from evobit.ca.arena import set_up
from evobit.ca.evaluator import Evaluator
from evobit.ca.fitness import RuleProblem
from evobit.ca.result import ARCHIVE_SIZE, Result, check_test_states, conclude
from evobit.ca.rule import Rules
from evobit.ca.schedules import Plan, Schedule
from evobit.ca.tasks import Task
from evobit.ga import operators
from evobit.ga.checkpoint import Folder

PAPER_MUTATION_RATE = 0.1
POLISH_STATES = 32_768


def evolve(
    task: str | Task = "density",
    *,
    plan: Plan = "random",
    strategy: str | ga.Strategy = "elitist",
    n_generations: int = 100,
    max_time: float | None = None,
    radius: int = 3,
    n_cells: int = 149,
    steps: int | None = None,
    boundary: str = "periodic",
    n_phases: int = 1,
    n_states: int = 100,
    distribution: str = "uniform",
    population_size: int | None = None,
    mutation_rate: float | None = None,
    paper: bool = False,
    symmetric: bool | None = None,
    islands: int = 1,
    racing: bool = False,
    polish: bool = False,
    initial: Rules | None = None,
    n_test_states: int = 100_000,
    checkpoint: Folder | None = None,
    callbacks: ga.Callback | Iterable[ga.Callback] | None = None,
    survive_interrupt: bool = False,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Result:
    """Evolve a rule for `task`, and measure it on fresh starts.

    Parameters
    ----------
    plan : str, array or callable
        Each generation's `n_states` starts: a method of `make_plan`, with `distribution`;
        "harder", whose densities close in on one half as the rules improve; "coevolved"; one fixed
        array; or `plan(generation, rng)`.
    strategy : {"elitist", "conventional", "voting", "crowding"} or ga.Strategy
        `population_size` and `mutation_rate`, if given, override its own.
    n_phases : int
        More than 1 evolves a `RuleSequence`, whose phases share `steps` as they see fit.
    paper : bool
        Najafi and Beigy's settings: first rules by fair coins, no entry of the table fixed by the
        task, no symmetry, and a mutation rate of 0.1.
    symmetric : bool or None
        Keep to rules with the task's symmetry. None does so where it is likely to help.
    islands : int
        Populations that evolve apart; now and then the weakest starts again.
    racing : bool
        Give the whole plan only to rules that might survive, and let survivors keep their scores.
    polish : bool
        End with a local search over single flips.
    initial : rules, optional
        Members of the first population.
    checkpoint : path, optional
        A folder to save the run in, and to resume it from.
    survive_interrupt : bool
        On Ctrl-C, return the best so far rather than raise.

    Examples
    --------
    >>> evolve("sync", n_cells=21, n_generations=30, random_state=0).accuracy.mean > 0.5
    True
    """
    stop = ga.Stop(
        n_generations=_checks.integer("n_generations", n_generations, 1), max_time=max_time
    )
    evaluator = Evaluator(task, steps=steps, boundary=boundary, n_jobs=n_jobs)
    check_test_states(n_test_states)
    if paper:
        mutation_rate = PAPER_MUTATION_RATE if mutation_rate is None else mutation_rate
        symmetric = bool(symmetric)
    arena, genomes = set_up(
        evaluator,
        radius=radius,
        n_cells=n_cells,
        n_phases=n_phases,
        symmetric=symmetric,
        initial=initial,
        pin=not paper,
    )
    strategy = ga.make_strategy(
        strategy, population_size=population_size, mutation_rate=mutation_rate
    )
    if _checks.integer("islands", islands, 1) > 1:
        strategy = ga.Islands(strategy=strategy, count=islands)
    schedule = Schedule(plan, n_states, n_cells, distribution)
    problem = RuleProblem(arena, schedule, strategy if racing else None, fair_coins=paper)
    seed, saved = seed_from(random_state), None
    if checkpoint is not None:
        rules = (task, radius, arena.steps, boundary, n_phases, arena.encoding.n_bits, genomes)
        settings = (vars(schedule), strategy, paper, racing, None if random_state is None else seed)
        saved = ga.Checkpoint(checkpoint, ("evolve", rules, settings))
    state, stopped_by = ga.run(
        problem,
        strategy,
        stop,
        seed=seed,
        initial=genomes,
        callbacks=callbacks,
        checkpoint=saved,
        survive_interrupt=survive_interrupt,
    )
    ranked = state.population[problem.rank(state.population, state.fitness)]
    ranked = ranked[operators.distinct(ranked)[:ARCHIVE_SIZE]]
    if polish and stopped_by in ("n_generations", "callback"):
        try:
            best = arena.polish(ranked, POLISH_STATES, stream(state.seed, "polish"), stop.deadline)
            ranked = np.concatenate([best[None], ranked])
        except ga.OutOfTime:
            stopped_by = "max_time"
        except KeyboardInterrupt:
            if not survive_interrupt:
                raise
            stopped_by = "interrupt"
    return conclude(
        arena, ranked, state.history, stopped_by, state.seed, n_test_states, stop.deadline
    )
