"""The command `select`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evobit.cli import options, output
from evobit.cli.garbage import uncollected

if TYPE_CHECKING:
    from evobit.cli.problem import Problem
    from evobit.selection import GeneticSelector, Report

# Name: module, classifier, regressor.
MODELS = {
    "knn": ("sklearn.neighbors", "KNeighborsClassifier", "KNeighborsRegressor"),
    "ridge": ("sklearn.linear_model", "RidgeClassifier", "Ridge"),
    "lda": ("sklearn.discriminant_analysis", "LinearDiscriminantAnalysis", None),
    "bayes": ("sklearn.naive_bayes", "GaussianNB", None),
    "elm": ("evobit.selection", "ELMClassifier", "ELMRegressor"),
    "linear": ("sklearn.linear_model", "LogisticRegression", "LinearRegression"),
    "tree": ("sklearn.tree", "DecisionTreeClassifier", "DecisionTreeRegressor"),
    "forest": ("sklearn.ensemble", "RandomForestClassifier", "RandomForestRegressor"),
}
_OF_THE_TABLE = ["sep", "encoding", "sheet", "header", "skip", "na", "decimal"]
_OF_THE_TABLE += ["target", "task", "groups", "keep", "drop", "text"]


@click.command()
@click.argument(
    "file", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=False
)
@click.option(
    "--target",
    metavar="COLUMN",
    help="What to predict: a name, or a position from 1 (-1 is the last).",
)
@click.option("--demo", is_flag=True, help="Use scikit-learn's breast cancer data.")
@click.option(
    "--task", type=click.Choice(["classification", "regression"]), help="[default: by the target]"
)
@click.option("--model", type=click.Choice(list(MODELS)), default="knn")
@click.option("--scoring", help="A scikit-learn scorer.  [default: accuracy or r2]")
@click.option("--groups", metavar="COLUMN", help="Rows that share this value stay in one fold.")
@click.option(
    "--keep", metavar="COLUMN", multiple=True, help="Always select this column; may be repeated."
)
@click.option(
    "--drop", metavar="COLUMN", multiple=True, help="Ignore this column; may be repeated."
)
@click.option("--min-features", type=options.COUNT, default=1)
@click.option("--max-features", type=options.COUNT)
@click.option("--strategy", type=click.Choice(["auto", *options.STRATEGIES]), default="auto")
@click.option("--generations", "n_generations", type=options.COUNT)
@click.option("--cv", type=click.IntRange(min=2), default=5, help="Folds, inner and outer.")
@click.option(
    "--assess/--no-assess",
    default=True,
    help="Repeat the selection in outer folds, for a held-out score.",
)
@click.option(
    "--na", metavar="MARK", multiple=True, help="Another mark of a missing value; may be repeated."
)
@click.option("--text", metavar="COLUMN", multiple=True, help="Take this column as categories.")
@click.option("--sep", help="The separator.  [default: detected]")
@click.option(
    "--decimal", type=click.Choice([".", ","]), help="The decimal mark.  [default: detected]"
)
@click.option("--encoding", help="[default: detected]")
@click.option("--header/--no-header", default=None, help="[default: detected]")
@click.option("--skip", type=click.IntRange(min=0), default=0, help="Rows to ignore at the top.")
@click.option("--sheet", help="The sheet of a workbook.  [default: the first]")
@options.together(options.max_time, options.checkpoint, options.out(), options.seed, options.jobs)
@options.together(options.scheduler, options.as_json)
def select(
    file: Path | None,
    demo: bool,
    model: str,
    assess: bool,
    out: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Select features from a table, and say how well the selection holds up.

    FILE is CSV or TSV (also gzipped), xlsx, Parquet or ARFF, of at most 256 MiB unpacked.

    \b
    Example:
      evobit select penguins.csv --target species --out results
    """
    if demo == (file is not None) or (file and settings["target"] is None):
        raise click.UsageError("give a FILE with --target COLUMN, or --demo")

    with uncollected():
        from evobit.cli.problem import load

        problem = load(file, **{name: settings.pop(name) for name in _OF_THE_TABLE})
        # After the reading, so that a bad file is refused without the wait for scikit-learn.
        from evobit.cli import findings
        from evobit.selection import GeneticSelector
    if len(problem.frame) < (needed := 3 * settings["cv"]):
        raise ValueError(
            f"{len(problem.frame)} rows are too few for {settings['cv']} folds, "
            f"which need {needed}; lower --cv"
        )
    X, members = problem.encoded()
    firsts = [columns[0] for columns in members]
    groups = problem.groups and problem.frame[problem.groups].to_numpy(str)
    keep = [firsts[problem.features.index(name)] for name in problem.keep]
    selector = GeneticSelector(
        _pipeline(model, problem.classify), keep=keep, feature_groups=members, **settings
    )
    report, cut_short = None, False
    try:
        with output.progress("Selecting", settings["n_generations"]) as update:
            selector.set_params(
                callbacks=lambda state: update(state.generation, selector.planned_generations_)
            )
            selector.fit(X, problem.y, groups=groups)
        if assess:
            report = _assess(selector, X, problem, groups, firsts)
    except AttributeError as error:
        if not settings["scoring"]:
            raise
        raise ValueError(
            f"--model {model} does not go with --scoring {settings['scoring']}: {error}"
        ) from error
    except KeyboardInterrupt:
        if not hasattr(selector, "estimator_"):
            raise
        cut_short = True
    summary = findings.summarize(problem, selector, firsts, report)
    summary |= {"model": model, "cut_short": cut_short}
    output.say(summary, findings.describe(summary, report), as_json)
    if out:
        findings.save(out, summary, problem, selector, report)


def _pipeline(model: str, classify: bool) -> Any:
    from importlib import import_module

    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    module, classifier, regressor = MODELS[model]
    if not (name := classifier if classify else regressor):
        raise ValueError(
            f"--model {model} only classifies; choose another, or give --task classification"
        )
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    return make_pipeline(imputer, StandardScaler(), getattr(import_module(module), name)())


def _assess(
    selector: "GeneticSelector", X: Any, problem: "Problem", groups: Any, firsts: list[int]
) -> "Report":
    import numpy as np
    from sklearn.base import clone

    from evobit.selection import assess

    # With a checkpoint, the seed of a run that had none comes back from it.
    template = clone(selector.set_params(callbacks=None)).set_params(random_state=selector.seed_)
    slow = selector.backend_ != "native"
    with output.progress("Assessing", len(selector.cv_splits_)) as update:
        report = assess(
            template,
            X,
            problem.y,
            cv=selector.cv,
            groups=groups,
            callback=update,
            n_jobs=(selector.n_jobs or -1) if slow else None,
            random_state=selector.seed_,
        )
    return replace(
        report,
        supports=report.supports[:, firsts],
        feature_names=np.array(problem.features, object),
    )
