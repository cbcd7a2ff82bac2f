"""The automaton evaluator beside a compiled scalar lookup, batched NumPy and CellPyLib.

    python benchmarks/automata.py [stepping] [threads] [plans]

The baselines have no early exit, so each is timed on part of the work and scaled up.
"""

import sys

import cellpylib
import numba
import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from threadpoolctl import threadpool_limits
from timing import header, machine, race, row, seconds, spread

from evobit import ca, sampling

rng = np.random.default_rng()
COEVOLUTION2 = ca.published["coevolution2"]


@numba.njit
def scalar(table, starts, steps, radius):
    """A rolling unsigned index over a padded ring: no modulo, no bounds checks."""
    n, r = np.uint64(starts.shape[1]), np.uint64(radius)
    one, mask = np.uint64(1), np.uint64(len(table) - 1)
    finals = np.empty_like(starts)
    ring, new = np.empty(n + r + r, np.uint8), np.empty(n + r + r, np.uint8)
    for start in range(len(starts)):
        ring[r : n + r] = starts[start]
        for _ in range(steps):
            for i in range(r):
                ring[i], ring[n + r + i] = ring[n + i], ring[r + i]
            index = np.uint64(0)
            for i in range(r + r):
                index = index << one | ring[i]
            for i in range(n):
                index = index << one | ring[i + r + r]
                new[i + r] = table[index & mask]
            ring, new = new, ring
        finals[start] = ring[r : n + r]
    return finals


def batched_numpy(table, starts, steps, radius):
    n = starts.shape[1]
    for _ in range(steps):
        padded = np.concatenate([starts[:, -radius:], starts, starts[:, :radius]], axis=1)
        index = padded[:, :n].astype(np.uint8 if radius <= 3 else np.uint16)
        for shift in range(1, 2 * radius + 1):
            index += index
            index += padded[:, shift : shift + n]
        starts = table.take(index)
    return starts


def with_cellpylib(table, starts, steps, radius):
    def rule(cells, *_):
        return table[int("".join(map(str, cells)), 2)]

    return cellpylib.evolve(starts[:1].astype(int), steps + 1, rule, r=radius, memoize=True)[-1:]


def random_rules(count, radius=3):
    """All-0 and all-1 stay fixed, so that no rule can be failed without running it."""
    tables = rng.integers(2, size=(count, 2 ** (2 * radius + 1)), dtype=np.uint8)
    tables[:, 0], tables[:, -1] = 0, 1
    return tables


def mutants(count):
    tables = np.tile(COEVOLUTION2.table, (count, 1))
    for table in tables:
        table[rng.choice(np.arange(1, 127), 2, replace=False)] ^= 1
    return tables


def restless_rule():
    while True:
        table = random_rules(1)
        if np.isinf(ca.settling_time(table[0], coins(1000, 149))).all():
            return table


def coins(count, n_cells):
    return ca.make_plan(n_states=count, n_cells=n_cells, distribution="unbiased", random_state=rng)


def score(tables, starts, n_jobs):
    ca.Evaluator("density", steps=298, n_jobs=n_jobs).score(tables, starts)


def accuracy(tables, starts, n_jobs):
    ca.accuracy(tables[0], n_states=len(starts), n_jobs=n_jobs)


def run(tables, starts, n_jobs):
    ca.run(tables[0], starts, 298, n_jobs=n_jobs)


# Name, the call, new rules for each round, starts, cells.
WORK = [
    ("100 random rules x 100 starts", score, lambda: random_rules(100), 100, 149),
    ("one restless rule x 1,000,000", score, restless_rule, 10**6, 149),
    (
        "`accuracy` of coevolution2, 1,000,000",
        accuracy,
        lambda: np.array([COEVOLUTION2.table]),
        10**6,
        149,
    ),
    ("100 mutants of coevolution2 x 4,096", score, lambda: mutants(100), 4096, 149),
    *[
        (f"10 x 1,024, radius {r}", score, lambda r=r: random_rules(10, r), 1024, 149)
        for r in (1, 2, 4, 5)
    ],
    *[
        (f"10 x 1,024, {n:,} cells", score, lambda: random_rules(10), 1024, n)
        for n in (21, 599, 9999)
    ],
    ("`run` on one ring of 1,000,000", run, lambda: random_rules(1), 1, 10**6),
]


def rate(baseline, table, starts, updates):
    """Cell updates a second, on about `updates` of them."""
    starts = np.ascontiguousarray(
        starts[: max(1, updates // (298 * starts.shape[1])), : updates // 20]
    )
    steps, radius = min(298, updates // starts.size), ca.Rule(table).radius
    finals = []
    taken = seconds(lambda: finals.append(baseline(table, starts, steps, radius)))
    assert np.array_equal(finals[0], ca.run(table, starts[: len(finals[0])], steps))
    return finals[0].size * steps / taken


def stepping():
    header("work", "evobit, 10^9 updates/s", "x scalar lookup", "x NumPy", "x CellPyLib")
    scalar(random_rules(1)[0], coins(1, 9), 1, 3)
    for name, call, rules, n_states, n_cells in WORK:
        starts, rates = coins(n_states, n_cells), []
        for _ in range(7):
            tables = rules()
            taken = seconds(lambda: call(tables, starts, 1))  # noqa: B023
            peers = [(scalar, 10**8), (batched_numpy, 2 * 10**7), (with_cellpylib, 40_000)]
            ours = len(tables) * starts.size * 298 / taken
            rates.append([ours] + [rate(peer, tables[0], starts, size) for peer, size in peers])
        ours, *peers = np.array(rates).T
        row(name, f"{np.median(ours) / 1e9:.0f}", *(spread(ours / peer) for peer in peers))


def threads():
    header("work", "two threads against one")
    for name, call, rules, n_states, n_cells in WORK[:3]:
        given = rules(), coins(n_states, n_cells)
        times = race(*(lambda n=n, g=given, c=call: c(*g, n) for n in (1, 2)), rounds=9)
        row(name, spread(times[:, 0] / times[:, 1]))


def plans():
    header("plan", "evobit, ms", "x scikit-learn", "inertia")
    for distribution in ("uniform", "unbiased"):
        options = {"distribution": distribution, "random_state": rng}
        ours, theirs, inertia = [], [], []
        for _ in range(3):
            pool, model = ca.make_plan(n_states=100_000, **options), KMeans(100)
            theirs.append(seconds(lambda: model.fit(PCA(10).fit_transform(pool))))  # noqa: B023
            inertia.append(sampling.pick_by_cluster(pool, 100).inertia / model.inertia_ - 1)
            ours.append(seconds(lambda: ca.make_plan("pca-kmeans", **options)))  # noqa: B023
        gain = spread(np.divide(theirs, ours))
        row(
            f"Model II, {distribution}",
            f"{1e3 * np.median(ours):.0f}",
            gain,
            f"{max(inertia):+.1%}",
        )
        pools = ca.make_plan(n_states=2000, **options).reshape(20, 100, 149)
        times = race(
            lambda: ca.make_plan("pca-rank", **options),  # noqa: B023
            lambda: [PCA(1).fit_transform(pool) for pool in pools],  # noqa: B023
            rounds=15,
        )
        gain = spread(times[:, 1] / times[:, 0])
        row(f"Model I, {distribution}", f"{1e3 * np.median(times[:, 0]):.1f}", gain, "")


if __name__ == "__main__":
    print(machine(), ca.backends()[0])
    with threadpool_limits(1):
        for part in sys.argv[1:] or ["stepping", "threads", "plans"]:
            {"stepping": stepping, "threads": threads, "plans": plans}[part]()
