"""What `evolve` and `search` return, and the set-up that they share."""

import time
from dataclasses import dataclass

from evobit import _checks
from evobit._types import Mask
from evobit.ca.batch import Batch, check_cells
from evobit.ca.evaluator import Evaluator
from evobit.ca.fitness import Arena
from evobit.ca.genomes import Encoding
from evobit.ca.measures import MAX_STATES, Accuracy, measure
from evobit.ca.rule import Automaton, Rules
from evobit.ca.tasks import BUILT_IN, symmetry_of
from evobit.ga import History


@dataclass(frozen=True, repr=False)
class Result:
    """An evolved rule."""

    rule: Automaton
    accuracy: Accuracy
    """On unbiased starts that played no part in choosing the rule."""
    history: History
    archive: tuple[Automaton, ...]
    """The best distinct rules, `rule` first."""
    stopped_by: str
    """One of "n_generations", "max_time", "callback", "interrupt" and, for `search`, "solved"."""
    seed: int

    @property
    def n_generations(self) -> int:
        """With `seed` as the `random_state`, this count repeats the run."""
        return len(self.history)

    def __repr__(self) -> str:
        cut = ", cut short" if self.stopped_by == "interrupt" else ""
        run = f"{self.n_generations:,} generations{cut}"
        return f"Result(rule {self.rule.hex}, accuracy {self.accuracy}, {run})"


def set_up(
    evaluator: Evaluator,
    *,
    radius: int,
    n_cells: int,
    n_phases: int,
    symmetric: bool | None,
    initial: Rules | None,
    pin: bool = True,
) -> tuple[Arena, Mask | None]:
    """The tightest encoding that the options ask for and that can spell the `initial` rules."""
    task, n_cells = evaluator.task, check_cells(n_cells)
    steps = 2 * n_cells if evaluator.steps is None else evaluator.steps
    # A fixed boundary tells 0 from 1, and small tables need no help.
    helps = _checks.integer("radius", radius, 1, 5) > 2 and not evaluator.boundary.startswith(
        "fixed"
    )
    helps &= BUILT_IN[task].symmetry_helps if isinstance(task, str) else bool(symmetry_of(task))
    choices = [helps, False] if symmetric is None else [symmetric]
    for tied in choices:
        for pinned in (pin, False):
            encoding = Encoding(task, radius, n_phases=n_phases, symmetric=tied, pin=pinned)
            genomes = None if initial is None else encoding.encode(Batch.of(initial, None, n_cells))
            if initial is None or genomes is not None:
                return Arena(evaluator, encoding, n_cells, steps), genomes
    raise ValueError(
        f"initial must hold rules of radius {radius} with {n_phases} phase(s)"
        + (", each with the task's symmetry" if symmetric else "")
    )


def check_test_states(n_test_states: int) -> int:
    return _checks.integer("n_test_states", n_test_states, 1, MAX_STATES)


def conclude(
    arena: Arena,
    ranked: Mask,
    history: History,
    stopped_by: str,
    seed: int,
    n_states: int,
    deadline: float,
) -> Result:
    """Measure the first of `ranked`, on fewer starts if all of them would overrun `deadline`."""
    rules = tuple(dict.fromkeys(arena.encoding.automaton(genome, arena.steps) for genome in ranked))
    if stopped_by == "interrupt":
        deadline = time.monotonic()
    batch = arena.decode(ranked[:1])
    accuracy = measure(arena.evaluator, batch, arena.n_cells, n_states, seed, deadline + 0.5)
    return Result(rules[0], accuracy, history, rules, stopped_by, seed)
