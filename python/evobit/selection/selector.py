"""The scikit-learn selector."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import check_scoring
from sklearn.utils import column_or_1d, get_tags
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from evobit import _checks, ga
from evobit._random import seed_from
from evobit._types import Array, Estimator, Mask, Seed, Table
from evobit.ga.checkpoint import Folder
from evobit.ga.strategies import STRATEGIES
from evobit.selection import estimators, routing
from evobit.selection.auto import Auto
from evobit.selection.auto_search import AutoProblem
from evobit.selection.dataset import Dataset, by_row
from evobit.selection.evaluator import SubsetEvaluator
from evobit.selection.rows import Draws
from evobit.selection.search import Choice, SubsetProblem
from evobit.selection.space import Space
from evobit.selection.splits import CV, is_drawn, make_splits


class Subset(NamedTuple):
    """The best subset found of one size."""

    size: int
    inner_score: float
    """It was used for choosing, so it is higher than the score on new data."""
    support: Mask


def _estimator_has(method: str) -> Callable[["GeneticSelector"], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


class GeneticSelector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):
    """Select the features on which `estimator` does best, with a genetic algorithm.

    Parameters
    ----------
    estimator : scikit-learn estimator
        Put imputation and scaling in a pipeline here, so that they are fitted within the folds.
    strategy : {"auto", "voting", "conventional", "elitist", "crowding"} or ga.Strategy
        `population_size` and `mutation_rate`, if given, override its own.
    cv, scoring, n_jobs
        As in `SubsetEvaluator`. Only an integer `cv` is ever redrawn.
    min_features, max_features : int
        Every subset that is tried keeps within these. A group of columns counts as one.
    keep : names, positions or a mask, optional
        Features that every subset holds.
    feature_groups : lists of names or positions, optional
        Columns that go in or out together.
    initial : a subset or a list of them, optional
        Members of the first population, each given as `keep` is.
    n_generations : int, optional
        By default 100; for "auto" 30, or 6 if the estimator has no fast path.
    max_time, target_score, patience : optional
        Stop after so many seconds, once a generation's best has this score, or after so many
        generations with no gain. With "auto" that best is as a rule above `inner_score_`.
    callbacks : callable or list, optional
        Each gets the `ga.State` after a generation, and may return True to stop.
    checkpoint : path, optional
        A folder to save the run in, and to resume it from.

    Attributes
    ----------
    support_ : array of bool
    size_ : int
        The number selected, with a group of columns counted once.
    ranking_ : array of int
        1 for the selected features, then 2, 3, ... for the others, best first.
    votes_ : array of float
        How often the best subsets held each feature, from 0 to 1.
    inner_score_ : float
        scikit-learn's score of `support_` on `cv_splits_`. It was used for choosing, so it is not
        the score to expect: `assess` measures that.
    pareto_ : list of (size, inner_score, support)
    estimator_ : estimator
        Fitted on all rows of the selected features.
    n_generations_, seed_ : int
        As `n_generations` and `random_state`, these repeat the run.
    history_, stopped_by_, planned_generations_, cv_splits_, backend_
    n_scored_, n_failed_ : int
        The cross-validations that this call ran, and those that failed and so ranked last.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> selector = GeneticSelector(GaussianNB(), max_features=2, random_state=0)
    >>> selector.fit_transform(*load_iris(return_X_y=True)).shape[1] <= 2
    True
    """

    __metadata_request__fit = {"groups": True}  # noqa: RUF012
    __metadata_request__score = {"groups": True}  # noqa: RUF012

    def __init__(
        self,
        estimator: Estimator,
        *,
        strategy: str | ga.Strategy = "auto",
        cv: CV = 5,
        scoring: Any = None,
        min_features: int = 1,
        max_features: int | None = None,
        keep: Any = None,
        feature_groups: Any = None,
        initial: Any = None,
        population_size: int | None = None,
        mutation_rate: float | None = None,
        n_generations: int | None = None,
        max_time: float | None = None,
        target_score: float | None = None,
        patience: int | None = None,
        callbacks: ga.Callback | Iterable[ga.Callback] | None = None,
        checkpoint: Folder | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.strategy = strategy
        self.cv = cv
        self.scoring = scoring
        self.min_features = min_features
        self.max_features = max_features
        self.keep = keep
        self.feature_groups = feature_groups
        self.initial = initial
        self.population_size = population_size
        self.mutation_rate = mutation_rate
        self.n_generations = n_generations
        self.max_time = max_time
        self.target_score = target_score
        self.patience = patience
        self.callbacks = callbacks
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Table, y: ArrayLike, groups: ArrayLike | None = None, **params: Any) -> Self:
        """Search. `groups` keeps related rows in one fold; `params` may hold row weights.

        On Ctrl-C it saves any checkpoint, keeps the best so far as its result, and re-raises.
        """
        # Should this fit fail, the last one's results must not go with these columns' names.
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        if self.target_score is not None:
            _checks.number("target_score", self.target_score, -math.inf, math.inf)
        stop = ga.Stop(
            n_generations=self.n_generations,
            max_time=self.max_time,
            target=self.target_score,
            patience=self.patience,
        )
        data = self._dataset(X, y, groups, params)
        strategy, space, seed = self._strategy(), self._space(data), seed_from(self.random_state)
        initial = None
        if self.initial is not None and len(self.initial):
            initial = space.genomes("initial", self.initial)
        cv, checkpoint = self.cv, None
        if not is_drawn(cv):
            cv = make_splits(cv, data, classify=is_classifier(self.estimator), seed=seed)
        if self.checkpoint is not None:
            allowed = (space.unit_of, space.forced, space.low, space.high, initial)
            given_seed = None if self.random_state is None else seed
            steps = routing.weighted_steps(self.estimator) if data.is_weighted else []
            settings = (self.estimator, strategy, cv, self.scoring, given_seed, *steps)
            identity = ("select", data.contents, allowed, settings, stop.target, stop.patience)
            checkpoint = ga.Checkpoint(self.checkpoint, identity)
            seed = saved.seed if (saved := checkpoint.load()) else seed

        problem = self._problem(data, space, strategy, cv, seed)
        problem.check_feasible()
        self.planned_generations_ = self.n_generations or problem.usual_generations
        search_time = None if self.max_time is None else self.max_time * problem.time_share
        state, self.stopped_by_ = ga.run(
            problem,
            strategy,
            replace(stop, n_generations=self.planned_generations_, max_time=search_time),
            seed=seed,
            initial=initial,
            callbacks=self.callbacks,
            checkpoint=checkpoint,
            survive_interrupt=True,
        )
        self.history_, self.n_generations_, self.seed_ = state.history, state.generation, seed
        self._conclude(problem, state, stop.deadline + 0.25)
        return self

    def _conclude(self, problem: SubsetProblem, state: ga.State, deadline: float) -> None:
        """Choose and fit the answer. After Ctrl-C, now or earlier, score no more finalists."""
        choice = None
        if self.stopped_by_ != "interrupt":
            try:
                return self._adopt(problem, choice := problem.choose(state, deadline))
            except KeyboardInterrupt:
                self.stopped_by_ = "interrupt"
        self._adopt(problem, choice or problem.choose(state, -math.inf))
        raise KeyboardInterrupt

    def _dataset(
        self, X: Table, y: ArrayLike, groups: ArrayLike | None, params: dict[str, Any]
    ) -> Dataset:
        estimators.check_estimator(self.estimator)
        weights = routing.share_weights(self.estimator, self.scoring, params)
        if np.asarray(y).shape[1:] == (1,) and not get_tags(self).target_tags.multi_output:
            column_or_1d(y, warn=True)  # for scikit-learn's usual warning
        data = Dataset.of(self._validate(X, reset=True), y, groups, *weights)
        if is_classifier(self.estimator):
            check_classification_targets(data.y)
        return data

    def _strategy(self) -> ga.Strategy:
        strategy, named = self.strategy, {"auto": Auto(), **STRATEGIES}
        if not isinstance(strategy, ga.Strategy):
            strategy = named[_checks.choice("strategy", strategy, named)]
        return ga.make_strategy(
            strategy, population_size=self.population_size, mutation_rate=self.mutation_rate
        )

    def _space(self, data: Dataset) -> Space:
        return Space(
            data.constant_columns(),
            getattr(data.X, "columns", getattr(self, "feature_names_in_", None)),
            min_features=self.min_features,
            max_features=self.max_features,
            keep=self.keep,
            feature_groups=self.feature_groups,
        )

    def _problem(
        self, data: Dataset, space: Space, strategy: ga.Strategy, cv: CV, seed: int
    ) -> SubsetProblem:
        draws = None
        if isinstance(strategy, Auto) and is_drawn(cv):
            n_folds = _checks.integer("cv", 5 if cv is None else cv, 2)
            draws = Draws(data, n_folds, is_classifier(self.estimator), seed)
            cv = draws.first(strategy.confirm_rows)
        options = {"cv": cv, "scoring": self.scoring, "n_jobs": self.n_jobs, "random_state": seed}
        evaluator = SubsetEvaluator(
            self.estimator, **data.contents | {"y": data.given_y}, **options
        )
        if isinstance(strategy, Auto):
            return AutoProblem(space, evaluator, strategy, draws)
        return SubsetProblem(space, evaluator)

    def _adopt(self, problem: SubsetProblem, choice: Choice) -> None:
        space, evaluator, data = problem.space, problem.evaluator, problem.evaluator.data
        for genome in choice.candidates:
            self.inner_score_ = problem.panel.sklearn_score(space.masks(genome))
            if np.isfinite(self.inner_score_):
                break
        else:
            raise problem.scoring.first_error or ValueError("no subset that was tried has a score")
        self.support_, self.votes_ = space.masks(genome), choice.votes[space.unit_of].clip(0, 1)
        self.size_, self._allowed = int(genome.sum()), space
        places = np.lexsort((-choice.merit, ~genome)).argsort()
        self.ranking_ = np.maximum(1, places + 2 - self.size_)[space.unit_of]
        front = {
            int(g.sum()): (float(s), g)
            for g, s in zip(choice.front, choice.front_scores, strict=True)
        }
        front.setdefault(self.size_, (self.inner_score_, genome))
        self.pareto_ = [
            Subset(size, score, space.masks(g)) for size, (score, g) in sorted(front.items())
        ]
        self.cv_splits_, self.backend_ = evaluator.splits, evaluator.backend
        self.n_scored_, self.n_failed_ = evaluator.n_scored, evaluator.n_failed
        model = estimators.for_subset(evaluator.estimator, self.support_)
        metadata = routing.fit_arguments(model, data.sample_weight, data.groups)
        self.estimator_ = model.fit(
            estimators.take(data.X, None, np.flatnonzero(self.support_)), data.y, **metadata
        )

    def transform(self, X: Table) -> Table:
        """The selected columns."""
        try:
            return super().transform(X)
        except (TypeError, ValueError):
            if not hasattr(X, "iloc"):
                raise
        # scikit-learn finds no type for dates beside numbers, say, or categories beside flags.
        return self._selected(X).to_numpy()

    def random_supports(self, count: int, random_state: Seed = None) -> Mask:
        """Subsets of the selected size, drawn at random from those that the search allowed."""
        check_is_fitted(self)
        merit = np.random.default_rng(seed_from(random_state)).random(
            (count, self._allowed.n_units)
        )
        return self._allowed.masks(self._allowed.top(merit, np.full(count, self.size_)))

    def _validate(self, X: Table, reset: bool) -> Table:
        """A DataFrame stays as it is, since the estimator may go by its types and names."""
        is_frame, strict = hasattr(X, "iloc"), not get_tags(self).input_tags.allow_nan
        checked = validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=is_frame and not strict,
            accept_sparse="csr",
            dtype="numeric" if strict else None,
            ensure_all_finite=strict,
            ensure_min_samples=2 if reset else 1,
        )
        return X if is_frame else checked

    def _selected(self, X: Table) -> Table:
        check_is_fitted(self)
        return estimators.take(self._validate(X, reset=False), None, np.flatnonzero(self.support_))

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "estimator_")

    @property
    def classes_(self) -> Array:
        classes: Array = self.estimator_.classes_
        return classes

    @available_if(_estimator_has("predict"))
    def predict(self, X: Table) -> Any:
        rows = self._selected(X)
        return self.estimator_.predict(rows)

    @available_if(_estimator_has("predict_proba"))
    def predict_proba(self, X: Table) -> Any:
        rows = self._selected(X)
        return self.estimator_.predict_proba(rows)

    @available_if(_estimator_has("predict_log_proba"))
    def predict_log_proba(self, X: Table) -> Any:
        rows = self._selected(X)
        return self.estimator_.predict_log_proba(rows)

    @available_if(_estimator_has("decision_function"))
    def decision_function(self, X: Table) -> Any:
        rows = self._selected(X)
        return self.estimator_.decision_function(rows)

    def score(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> float:
        """The selector's `scoring` of `estimator_` on these rows. It may ask for `groups`."""
        rows, scorer = self._selected(X), check_scoring(self.estimator_, self.scoring)
        weights = None if sample_weight is None else by_row("sample_weight", sample_weight)
        labels = None if groups is None else by_row("groups", groups)
        metadata = routing.score_arguments(self.estimator_, self.scoring, weights, labels)
        return float(scorer(self.estimator_, rows, y, **metadata))

    def get_metadata_routing(self) -> MetadataRouter:
        """`fit` asks for `groups`, and for what the estimator's `fit` and the scorer ask for."""
        return routing.router(self.estimator, self.scoring).add_self_request(self)

    def __sklearn_tags__(self) -> Any:
        return estimators.inherit_tags(super().__sklearn_tags__(), self.estimator)
