"""What `ca.search` finds in a given time, and what each of its parts is worth.

    python benchmarks/search.py targets [--checkpoint DIR]
    python benchmarks/search.py parts

Each finished run is appended to benchmarks/results/, and is not run again.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from timing import header, machine, row

from evobit import ca, ga

# Task, seconds, seeds.
TARGETS = [("sync", 10, 5), ("density", 10, 5), ("density", 60, 5), ("density", 600, 3)]
PART_SECONDS, PART_SEEDS = 1.5, 6
SYMMETRIC = {"symmetric": True}
HARDER = SYMMETRIC | {"plan": "harder"}
RACING = HARDER | {"racing": True, "n_states": 512}
PARTS = {
    "plain": {"symmetric": False},
    "symmetric": SYMMETRIC,
    "symmetric, voting": SYMMETRIC | {"strategy": "voting"},
    "symmetric, Model I": SYMMETRIC | {"plan": "pca-rank"},
    "symmetric, Model II": SYMMETRIC | {"plan": "pca-kmeans"},
    "symmetric, coevolved": SYMMETRIC | {"plan": "coevolved"},
    "symmetric, harder": HARDER,
    "symmetric, harder, 4 islands": HARDER
    | {"islands": 4, "strategy": ga.Elitist(population_size=50)},
    "symmetric, harder, racing": RACING,
    "symmetric, harder, racing, crowding": RACING | {"strategy": "crowding"},
    "symmetric, 100 generations, polish": SYMMETRIC
    | {"n_generations": 100, "polish": True, "max_time": None},
}


def runs(name, case, n_seeds, task, call, n_states):
    """The rows for `case`, from the results file or else measured now."""
    path = Path(__file__).parent / "results" / f"search-{name}.jsonl"
    rows = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    rows = [entry for entry in rows if entry["case"] == case]
    for seed in range(len(rows), n_seeds):
        began = time.perf_counter()
        result = call(seed)
        entry = {"case": case, "seed": seed, "seconds": round(time.perf_counter() - began, 2)}
        entry["accuracy"] = ca.accuracy(
            result.rule, task, n_states=n_states, random_state=10**6 + seed
        ).mean
        rows.append(entry | {"rule": result.rule.hex, "n_generations": result.n_generations})
        with path.open("a") as file:
            print(json.dumps(rows[-1]), file=file)
    scores = [entry["accuracy"] for entry in rows]
    return f"{np.median(scores):.4f} ({min(scores):.4f}-{max(scores):.4f})", [
        entry["seconds"] for entry in rows
    ]


def targets(checkpoint):
    header("task", "max_time", "seeds", "median accuracy (range)", "longest, s")
    for task, seconds, n_seeds in TARGETS:
        folder = checkpoint and checkpoint / f"{task}-{seconds}"

        def search(seed, task=task, seconds=seconds, folder=folder):
            return ca.search(task, max_time=seconds, n_jobs=2, checkpoint=folder, random_state=seed)

        scores, taken = runs("targets", f"{task} {seconds}", n_seeds, task, search, 10**6)
        row(task, seconds, n_seeds, scores, max(taken))


def parts():
    header("`evolve` with", "density: median accuracy (range)", "seconds")
    for name, options in PARTS.items():
        settings = {
            "n_generations": 10**6,
            "max_time": PART_SECONDS,
            "n_jobs": 1,
            "n_test_states": 1,
        } | options

        def evolve(seed, settings=settings):
            return ca.evolve("density", random_state=seed, **settings)

        scores, taken = runs("parts", name, PART_SEEDS, "density", evolve, 50_000)
        row(name, scores, f"{np.median(taken):.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["targets", "parts"])
    parser.add_argument(
        "--checkpoint", type=Path, help="keep the searches here, to go on with them later"
    )
    args = parser.parse_args()
    print(machine())
    targets(args.checkpoint) if args.part == "targets" else parts()
