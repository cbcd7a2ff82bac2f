"""An evaluator against the reference."""

from typing import Any

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import seed as with_seed
from hypothesis import strategies as st

from evobit import ca, reference
from evobit._types import Bits, Mask
from evobit.testing import strategies


def check_evaluator(
    evaluator: Any,
    *,
    max_examples: int = 100,
    seed: int = 0,
    radius: int | None = None,
    **problem: Any,
) -> None:
    """Raise `AssertionError`, with a shrunk counter-example, unless `evaluator` is right.

    For automata, pass a `ca.Evaluator` or any object with `solved(rules, states)`, `score(rules,
    states)` or both. It gets a list of Rules, of one `radius` or of any. Its `task`, `steps` and
    `boundary` are read from its attributes, or from `problem`.

    For subsets, pass a `SubsetEvaluator` of a small table; or any object with `score(masks)`, and
    as `problem` the arguments of `reference.subset_score`.
    """
    if hasattr(evaluator, "splits") and hasattr(evaluator, "data"):
        own = {"estimator": evaluator.estimator, "X": evaluator.data.X, "y": evaluator.data.y}
        own |= {
            "cv": evaluator.splits,
            "scoring": evaluator.scoring,
            "random_state": evaluator.seed,
        }
        problem = own | problem
    if not (hasattr(evaluator, "solved") or hasattr(evaluator, "score")):
        raise TypeError(
            f"evaluator must have a solved or a score method, and {evaluator!r} has neither"
        )
    if "estimator" in problem:
        cases = st.tuples(strategies.masks(np.shape(problem["X"])[1], 1))
        compare: Any = _compare_subsets
    else:
        own = {
            k: getattr(evaluator, k) for k in ("task", "steps", "boundary") if hasattr(evaluator, k)
        }
        problem = own | problem
        radii = st.integers(1, 5) if radius is None else st.just(radius)
        rules = radii.flatmap(lambda r: st.lists(strategies.rules(r), min_size=1, max_size=3))
        cases, compare = st.tuples(rules, strategies.states()), _compare_automata

    @with_seed(seed)
    @settings(
        max_examples=max_examples,
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(cases)
    def agrees_with_the_reference(case: tuple[Any, ...]) -> None:
        compare(evaluator, problem, *case)

    agrees_with_the_reference()


def _compare_automata(
    evaluator: Any, problem: dict[str, Any], rules: list[ca.Rule], states: Bits
) -> None:
    expected = reference.solved(rules, states, **problem)
    if hasattr(evaluator, "solved"):
        actual = np.asarray(evaluator.solved(rules, states))
        if actual.shape != expected.shape:
            raise AssertionError(f"solved gave shape {actual.shape}, not {expected.shape}")
        for rule, start in np.argwhere(actual != expected):
            raise AssertionError(
                f"{rules[rule]!r} on start {start} of {len(states)}, {states[start].tolist()}: "
                f"solved says {actual[rule, start]}, the reference {expected[rule, start]}"
            )
    if hasattr(evaluator, "score") and len(states):
        _require_close(
            evaluator.score(rules, states),
            expected.mean(axis=1),
            0,
            f"{rules} on {states.tolist()}",
        )


def _compare_subsets(evaluator: Any, problem: dict[str, Any], masks: Mask) -> None:
    from sklearn.base import is_classifier

    expected = reference.subset_score(masks=masks, **problem)
    relative = 0 if is_classifier(problem["estimator"]) else 1e-6
    _require_close(
        evaluator.score(masks), expected, relative, f"features {np.flatnonzero(masks).tolist()}"
    )


def _require_close(actual: Any, expected: Any, relative: float, case: str) -> None:
    same_shape = np.shape(actual) == expected.shape
    if not (same_shape and np.allclose(actual, expected, relative, 1e-9, equal_nan=True)):
        raise AssertionError(f"{case}: score says {actual}, the reference {expected}")
