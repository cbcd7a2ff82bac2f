"""What `select` prints and writes."""

from pathlib import Path
from typing import Any

from evobit.cli import output
from evobit.cli.problem import Problem
from evobit.selection import GeneticSelector, Report


def summarize(
    problem: Problem, selector: GeneticSelector, firsts: list[int], report: Report | None
) -> dict[str, Any]:
    ranking = dict(zip(problem.features, selector.ranking_[firsts].tolist(), strict=True))
    figures = (
        "score",
        "score_std",
        "all_features_score",
        "random_subset_score",
        "stability",
        "metric",
        "verdict",
    )
    return {
        "selected": [name for name, rank in ranking.items() if rank == 1],
        "n_rows": len(problem.frame),
        "n_features": len(ranking)
        + sum(reason != "row ids" for reason in problem.set_aside.values()),
        "target": problem.target,
        "task": "classification" if problem.classify else "regression",
        "text_columns": [name for name in ranking if problem.frame[name].dtype != float],
        "set_aside": problem.set_aside,
        "rows_without_target": problem.no_target,
        "notes": problem.notes,
        "ranking": ranking,
        "inner_score": selector.inner_score_,
        "assessment": report
        and {name: getattr(report, name) for name in figures}
        | {"frequency": dict(zip(ranking, report.frequency.tolist(), strict=True))},
        "seed": selector.seed_,
        "n_generations": selector.n_generations_,
    }


def describe(summary: dict[str, Any], report: Report | None) -> list[str]:
    unassessed = "Not assessed, so there is no score to expect on new data."
    return [
        f"{summary['n_rows']:,} rows, {summary['n_features']:,} features. "
        f"Took {summary['target']!r} as {summary['task']} (--task overrules that); "
        f"the model is {summary['model']}.",
        *summary["notes"],
        *([output.CUT_SHORT] if summary["cut_short"] else []),
        "",
        f"Selected {len(summary['selected'])} (seed {summary['seed']}):",
        *(f"  {name}" for name in summary["selected"]),
        "",
        *(repr(report).split("\n") if report else [unassessed]),
    ]


def save(
    out: Path,
    summary: dict[str, Any],
    problem: Problem,
    selector: GeneticSelector,
    report: Report | None,
) -> None:
    from evobit import plot

    output.save_run(out, summary, selector.history_)
    wanted = {*summary["selected"], problem.target, problem.groups}
    reduced = problem.frame[[name for name in problem.frame.columns if name in wanted]]
    output.save_table(
        out / "reduced.csv", reduced.convert_dtypes(convert_string=False, convert_boolean=False)
    )
    output.save_plot(out / "size_against_score.png", plot.pareto, selector)
    if report:
        height = 1.2 + 0.22 * min(25, len(problem.features))
        output.save_plot(
            out / "feature_frequency.png", plot.feature_frequency, report, size=(6, height)
        )
