"""The first paper's premise: does a PCA plan rank rules more truly than a random one?"""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from evobit import ca, ga
from evobit._random import derive, stream
from evobit._types import Array, Table
from evobit.ca.plans import DISTRIBUTIONS
from evobit.studies.lab import Lab, Outcome, difference, holm, margin

KINDS = ("random", "pca-rank", "mean-rank", "pca-kmeans", "pca-kmeans, weighted")
TRUTHS = ("own starts", "accuracy")


class Trial(NamedTuple):
    task: str
    starts: str
    seed: int
    n_true: int
    n_plans: int


def run(lab: Lab, bank: dict[str, dict[str, Array]], quick: bool, n_seeds: int, seed: int) -> Table:
    """Spearman's correlation between scores on one plan and scores on a very large sample.

    The sample is drawn as the plan's starts are ("own starts"), or is unbiased ("accuracy").
    """
    sizes = (500, 2) if quick else (20_000, 10)
    cells = list(product(("density", "sync"), DISTRIBUTIONS))
    trials = {
        cell: [Trial(*cell, derive(seed, "premise", i), *sizes) for i in range(n_seeds)]
        for cell in cells
    }
    done, rows = lab.map(_correlations, [t for group in trials.values() for t in group], bank), []
    for task, starts in cells:
        found = np.array([done[trial]["correlations"] for trial in trials[task, starts]])
        for truth, kind in product(range(1 + (starts == "uniform")), range(len(KINDS))):
            values = found[:, kind, truth]
            row = {
                "task": task,
                "starts": starts,
                "against": TRUTHS[truth if starts == "uniform" else 1],
            }
            row |= {"plan": KINDS[kind], "correlation": values.mean(), "+-": margin(values)}
            rows.append(row | (difference(values, found[:, 0, truth]) if kind else {}))
    return holm(pd.DataFrame(rows))


def _correlations(trial: Trial, bank: dict[str, dict[str, Array]]) -> Outcome:
    states: list[ga.State] = []
    rng, evaluator = stream(trial.seed, "premise"), ca.Evaluator(trial.task)
    options = {
        "n_generations": 30,
        "mutation_rate": 2 / 128,
        "n_test_states": 1,
        "random_state": trial.seed,
    }
    ca.evolve(trial.task, paper=True, callbacks=states.append, **options)  # type: ignore[arg-type]
    rules = states[-1].population[::2]

    def plan(kind: str, n_states: int = 100, starts: str = trial.starts) -> Array:
        return ca.make_plan(kind, n_states=n_states, distribution=starts, random_state=rng)

    truths = [
        evaluator.score(rules, plan("random", trial.n_true, d))
        for d in dict.fromkeys([trial.starts, "unbiased"])
    ]
    own, found = bank[trial.starts], []
    for index in rng.choice(len(own["plan"]), trial.n_plans, replace=False):
        clustered = evaluator.solved(rules, np.unpackbits(own["plan"][index], axis=1, count=149))
        scores = [evaluator.score(rules, plan(kind)) for kind in KINDS[:-2]]
        scores += [clustered.mean(axis=1), clustered @ own["sizes"][index]]
        # Scores that are all equal rank nothing.
        found.append(
            [
                [stats.spearmanr(s, t)[0] if np.ptp(s) and np.ptp(t) else 0 for t in truths]
                for s in scores
            ]
        )
    return {"correlations": np.mean(found, axis=0)}
