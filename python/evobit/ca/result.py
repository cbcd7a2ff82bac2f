"""What `evolve` and `search` return."""

import time
from dataclasses import dataclass

from evobit import _checks
from evobit._types import Mask
from evobit.ca.arena import Arena
from evobit.ca.measures import MAX_STATES, Accuracy, measure
from evobit.ca.rule import Automaton
from evobit.ga import History

ARCHIVE_SIZE = 20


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
