"""Najafi and Beigy (2008): do test plans picked by PCA evolve better rules?"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evobit import ca, ga, sampling
from evobit._random import derive, stream
from evobit._types import Array, Table
from evobit.ca.plans import DISTRIBUTIONS, draw
from evobit.studies import premise
from evobit.studies.lab import Findings, Lab, Outcome, band, difference, holm, margin

TASKS = ("density", "sync")
PLANS = {"random": "random", "pca-rank": "Model I", "pca-kmeans": "Model II"}
RATES = {"paper (0.1)": 0.1, "classic (2/128)": 2 / 128}
REPORTED = {"density": (0.49, 0.57, 0.62), "sync": (0.44, 0.46, 0.57)}
CURVE_POINTS = 10


class Run(NamedTuple):
    mutation: str
    task: str
    starts: str
    plan: str
    seed: int
    n_generations: int


def run(lab: Lab, *, quick: bool = False, n_seeds: int | None = None, seed: int = 0) -> Findings:
    """Model II's plans come from one bank, of which each run takes its own in its own order."""
    n_seeds = n_seeds or (2 if quick else 30)
    n_generations, n_plans, pool = (10, 10, 5000) if quick else (100, 200, 100_000)
    orders = {
        d: [(d, pool, derive(seed, "bank", i)) for i in range(n_plans)] for d in DISTRIBUTIONS
    }
    made = lab.map(_cluster_plan, [order for group in orders.values() for order in group])
    bank = {
        d: {
            part: np.array([made[order][part] for order in orders[d]]) for part in ("plan", "sizes")
        }
        for d in DISTRIBUTIONS
    }
    cells = list(product(RATES, TASKS, DISTRIBUTIONS, PLANS))
    runs = {
        cell: [Run(*cell, derive(seed, "runs", i), n_generations) for i in range(n_seeds)]
        for cell in cells
    }
    jobs = [run for group in runs.values() for run in group]
    done = lab.map(_evolve, [job for job in jobs if job.plan == "pca-kmeans"], bank)
    done |= lab.map(_evolve, [job for job in jobs if job.plan != "pca-kmeans"], {})
    results = {
        cell: {
            part: np.array([done[run][part] for run in runs[cell]])
            for part in ("accuracy", "curve")
        }
        for cell in cells
    }
    tables = {"accuracy": _table(results), "premise": premise.run(lab, bank, quick, n_seeds, seed)}
    return Findings(tables, {"convergence": _curves(results, n_generations)})


def _cluster_plan(order: tuple[str, int, int], _: None) -> Outcome:
    distribution, pool_size, seed = order
    pool = draw(pool_size, 149, distribution, stream(seed, "plans"))
    clusters = sampling.pick_by_cluster(pool, 100, random_state=seed)
    return {"plan": np.packbits(pool[clusters.picks], axis=1), "sizes": clusters.sizes}


def _evolve(run: Run, bank: dict[str, dict[str, Array]]) -> Outcome:
    curve = []

    def from_bank(generation: int, _: object) -> Array:
        plans = bank[run.starts]["plan"]
        order = stream(run.seed, "bank").permutation(len(plans))
        return np.unpackbits(plans[order[generation]], axis=1, count=149)

    def watch(state: ga.State) -> None:
        if state.generation % (run.n_generations // CURVE_POINTS) == 0:
            best = ca.Rule(state.population[state.fitness.argmax()])
            curve.append(ca.accuracy(best, run.task, n_states=1000, random_state=run.seed + 1).mean)

    result = ca.evolve(
        run.task,
        paper=True,
        plan=from_bank if run.plan == "pca-kmeans" else run.plan,
        distribution=run.starts,
        mutation_rate=RATES[run.mutation],
        n_generations=run.n_generations,
        n_test_states=10_000,
        callbacks=watch,
        random_state=run.seed,
    )
    return {"accuracy": np.array(result.accuracy.mean), "curve": np.array(curve)}


def _table(results: dict[Any, Outcome]) -> Table:
    rows = []
    for (mutation, task, starts, plan), result in results.items():
        scores = result["accuracy"]
        row = {"mutation": mutation, "task": task, "starts": starts, "plan": PLANS[plan]}
        row |= {
            "paper": REPORTED[task][list(PLANS).index(plan)] if RATES[mutation] == 0.1 else np.nan
        }
        row |= {"accuracy": scores.mean(), "+-": margin(scores)}
        if plan != "random":
            row |= difference(scores, results[mutation, task, starts, "random"]["accuracy"])
        rows.append(row)
    return holm(pd.DataFrame(rows))


def _curves(results: dict[Any, Outcome], n_generations: int) -> Figure:
    figure = Figure(figsize=(12, 5.5), layout="constrained")
    grid = figure.subplots(2, 4, sharex=True, sharey=True)
    generations = np.arange(1, CURVE_POINTS + 1) * n_generations // CURVE_POINTS
    for ax, cell in zip(grid.flat, product(RATES, TASKS, DISTRIBUTIONS), strict=True):
        for plan, label in PLANS.items():
            band(ax, generations, results[(*cell, plan)]["curve"], label)
        ax.set_title("{1}, {2} starts\nmutation: {0}".format(*cell), fontsize=10)
    grid[0, 0].set_ylim(0, 1)
    grid[0, 0].legend()
    figure.supxlabel("generation")
    figure.supylabel("accuracy of the best rule on fresh starts")
    return figure
