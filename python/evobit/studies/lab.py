"""What the studies share: resumable runs, intervals and tests."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from evobit._parallel import Shared, fan_out
from evobit._types import Array, Floats, Table
from evobit.ga import Checkpoint
from evobit.ga.fingerprint import fingerprint

Outcome: TypeAlias = dict[str, Array]
Job = TypeVar("Job", bound=Hashable)


class Findings(NamedTuple):
    tables: dict[str, Table]
    figures: dict[str, Figure]


@dataclass(frozen=True)
class Lab:
    folder: Path
    n_jobs: int | None = -1
    progress: Callable[[int, int], object] = lambda done, total: None

    def map(
        self, work: Callable[[Job, Any], Outcome], jobs: Sequence[Job], given: object = None
    ) -> dict[Job, Outcome]:
        """`work(job, given)` for each job that is not on disk yet. Each is saved as it comes."""
        context = (work.__name__, fingerprint(given))
        files = {job: Checkpoint(self.folder, (context, job)) for job in jobs}
        done = {job: saved for job, file in files.items() if (saved := file.read()) is not None}
        waiting = [job for job in files if job not in done]
        for job, outcome in zip(
            waiting, fan_out(work, waiting, Shared(given), n_jobs=self.n_jobs), strict=True
        ):
            files[job].write(outcome)
            done[job] = outcome
            self.progress(len(done), len(files))
        return done


def margin(values: Array) -> Any:
    """Half the width of the 95 % interval of the mean along the first axis."""
    return stats.t.ppf(0.975, len(values) - 1) * values.std(axis=0, ddof=1) / np.sqrt(len(values))


def difference(values: Floats, baseline: Floats) -> dict[str, float]:
    """Runs with the same seed are pairs. `p` is from a two-sided t-test."""
    gains = values - baseline
    p = stats.ttest_1samp(gains, 0).pvalue if np.ptp(gains) > 1e-12 else 1.0
    return {"gain": float(gains.mean()), "gain +-": float(margin(gains)), "p": float(p)}


def holm(table: Table) -> Table:
    """The table with its `p` adjusted for all the comparisons in it, by Holm's method."""
    p = table["p"].dropna().sort_values()
    adjusted = (p * np.arange(len(p), 0, -1)).cummax().clip(upper=1)
    return table.assign(p=adjusted).rename(columns={"p": "p (Holm)"})


def markdown(table: Table) -> str:
    def text(cell: object) -> str:
        if isinstance(cell, float):
            return "" if np.isnan(cell) else f"{cell:.1f}" if abs(cell) >= 2 else f"{cell:.3f}"
        return str(cell)

    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(map(text, row))} |" for row in rows)


def band(ax: Any, x: Any, runs: Array, label: str, **style: Any) -> None:
    """The mean over runs, and its 95 % interval."""
    mean, reach = runs.mean(axis=0), margin(runs)
    [line] = ax.plot(x, mean, label=label, **style)
    ax.fill_between(x, mean - reach, mean + reach, color=line.get_color(), alpha=0.2, lw=0)
