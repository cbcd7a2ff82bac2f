"""What a selection is worth on data that it has not seen."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from sklearn import config_context, get_config
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor

from evobit import _checks
from evobit._parallel import Shared, fan_out, processes
from evobit._random import derive, seed_from, stream
from evobit._types import Array, Floats, Mask, Seed, Table
from evobit.selection.dataset import Dataset
from evobit.selection.evaluator import SubsetEvaluator
from evobit.selection.routing import share_weights
from evobit.selection.selector import GeneticSelector
from evobit.selection.splits import CV, Split, make_splits

_RANDOM_SUBSETS = 10
_MOST_TEST_ROWS = 5000
_UNSTABLE = 0.4  # "poor" on Nogueira, Sechidis and Brown's scale


def stability(masks: ArrayLike) -> float:
    """Nogueira's index of some selections: 1 if they are all equal, about 0 for chance."""
    chosen = _checks.bits("masks", masks, "(n_selections, n_features)", (2,))
    _checks.integer("the number of masks", len(chosen), 2)
    by_chance = chosen.mean() * (1 - chosen.mean())
    return float(1 - chosen.var(axis=0, ddof=1).mean() / by_chance) if by_chance else 1.0


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The outcome of `assess`. The arrays have one entry an outer fold; all scores are held out."""

    scores: Floats
    all_features_scores: Floats
    random_subset_scores: Floats
    guessing_scores: Floats
    """Of a model that ignores every feature."""
    supports: Mask
    feature_names: Array
    metric: str
    overlap: float
    """Test rows for each training row."""

    @property
    def score(self) -> float:
        return float(self.scores.mean())

    @property
    def score_std(self) -> float:
        return float(self.scores.std(ddof=1))

    @property
    def all_features_score(self) -> float:
        return float(self.all_features_scores.mean())

    @property
    def random_subset_score(self) -> float:
        return float(self.random_subset_scores.mean())

    @property
    def frequency(self) -> Floats:
        """For each feature, the share of outer folds that chose it."""
        shares: Floats = self.supports.mean(axis=0)
        return shares

    @property
    def stability(self) -> float:
        return stability(self.supports)

    def _against(self, rivals: Floats) -> int:
        """1 if the selection is reliably ahead, -1 if behind, else 0.

        One-sided at 5 %, with Nadeau and Bengio's allowance for folds that share training rows.
        """
        gains = self.scores - rivals
        error = gains.std(ddof=1) * np.sqrt(1 / len(gains) + self.overlap)
        reliable = abs(gains.mean()) > stats.t.ppf(0.95, len(gains) - 1) * error
        return int(np.sign(gains.mean())) if reliable else 0

    @property
    def helped(self) -> bool:
        return self._against(self.all_features_scores) > 0 and not self._no_signal

    @property
    def _no_signal(self) -> bool:
        return (
            bool(np.isfinite(self.guessing_scores).all())
            and self._against(self.guessing_scores) <= 0
        )

    @property
    def verdict(self) -> str:
        if self._no_signal:
            first = "Selection did not help: the score is not reliably better than guessing."
        elif np.isnan(self.all_features_score):
            first = "The estimator fails on all features, so there is no score to compare with."
        elif self.helped:
            first = "Selection helped: it scores reliably better than all features."
        elif self._against(self.all_features_scores) < 0:
            first = "Selection did not help: it scores reliably worse than all features."
        else:
            first = "Selection did not help the score: it is within noise of all features."
        if self._against(self.random_subset_scores) <= 0 and not self.supports.all():
            first += " It is not reliably better than random subsets of the same size."
        if self.stability < _UNSTABLE:
            first += " The choice is unstable: other rows would give other features."
        return first

    def __repr__(self) -> str:
        size, n_features = self.supports.sum(axis=1).mean(), self.supports.shape[1]
        rows = [
            ("selected", self.scores, f"{size:.1f}"),
            ("all features", self.all_features_scores, n_features),
            ("random subsets", self.random_subset_scores, f"{size:.1f}"),
            ("guessing", self.guessing_scores, 0),
        ]
        lines = [f"Held-out {self.metric} over {len(self.scores)} outer folds"]
        lines += [f"{'':16}{'mean':>10}{'sd':>10}{'features':>10}"]
        lines += [f"{name:16}{s.mean():#10.4g}{s.std(ddof=1):#10.2g}{n:>10}" for name, s, n in rows]
        often = np.argsort(-self.frequency, kind="stable")[
            : min(8, np.count_nonzero(self.frequency))
        ]
        lines += [
            "Chosen most: "
            + ", ".join(f"{self.feature_names[i]} ({self.frequency[i]:.0%})" for i in often)
        ]
        lines += [f"Stability: {self.stability:.2f} (1 is always the same choice, 0 is chance)"]
        return "\n".join([*lines, self.verdict])


def assess(
    selector: GeneticSelector,
    X: Table,
    y: ArrayLike,
    *,
    cv: CV = 5,
    groups: ArrayLike | None = None,
    callback: Callable[[int], object] | None = None,
    n_jobs: int | None = None,
    random_state: Seed = 0,
    **params: ArrayLike | None,
) -> Report:
    """Repeat the whole selection inside outer folds, and score it on the rows left out.

    `cv` gives the outer folds, of which at most 5,000 test rows each are scored. `n_jobs` runs
    them in that many processes, and `callback` is told how many are done. `params` may hold row
    weights, such as `sample_weight`, as in the selector's `fit`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> assess(GeneticSelector(GaussianNB()), *load_iris(return_X_y=True), cv=3).score > 0.9
    True
    """
    if not isinstance(selector, GeneticSelector):
        raise TypeError(f"selector must be a GeneticSelector, not {selector!r}")
    if not (
        selector.cv is None or isinstance(selector.cv, Integral) or hasattr(selector.cv, "split")
    ):
        raise ValueError("selector.cv must be an integer or a splitter, to fit inside outer folds")
    seed, classify = seed_from(random_state), is_classifier(selector.estimator)
    data = Dataset.of(X, y, groups, *share_weights(selector.estimator, selector.scoring, params))
    weights = {name: np.ravel(values) for name, values in params.items() if values is not None}
    splits = make_splits(cv, data, classify=classify, seed=derive(seed, "outer folds"))
    _checks.integer("the number of outer folds", len(splits), 2)
    template = clone(selector)
    if template.random_state is None:
        template.random_state = derive(seed, "selector")
    if processes(n_jobs) > 1:
        template.n_jobs = None  # each worker keeps to its share of the cores
    folds = []
    given = get_config(), template, Shared(data), Shared(weights), seed
    for fold in fan_out(_configured_fold, splits, *given, n_jobs=n_jobs):
        folds.append(fold)
        if callback:
            callback(len(folds))
    names = X.columns if hasattr(X, "columns") else [f"x{i}" for i in range(data.X.shape[1])]
    usual = "accuracy" if classify else "R2"
    metric = (
        selector.scoring
        if isinstance(selector.scoring, str)
        else "score"
        if selector.scoring
        else usual
    )
    overlap = float(np.mean([len(test) / len(train) for train, test in splits]))
    scores = np.array([fold.scores for fold in folds]).T
    if np.isnan(scores[0]).any():
        raise ValueError("scoring gives NaN on an outer fold; if a class is rare, lower cv")
    supports = np.array([fold.support for fold in folds])
    return Report(
        scores[0], scores[1], scores[2], scores[3], supports, np.asarray(names), metric, overlap
    )


class _Fold(NamedTuple):
    scores: list[float]
    support: Mask


def _configured_fold(split: Split, config: dict[str, Any], *given: Any) -> _Fold:
    with config_context(**config):  # other processes and threads do not inherit it
        return _outer_fold(split, *given)


def _outer_fold(
    split: Split, template: GeneticSelector, data: Dataset, weights: dict[str, Array], seed: int
) -> _Fold:
    rng, part = stream(seed, "baselines"), data[split[0]]
    params = {name: values[split[0]] for name, values in weights.items()}
    selector = clone(template).fit(part.X, part.given_y, groups=part.groups, **params)
    test = np.sort(rng.permutation(split[1])[:_MOST_TEST_ROWS])
    options: dict[str, Any] = data.contents | {
        "y": data.given_y,
        "cv": [(split[0], test)],
        "scoring": selector.scoring,
        "n_jobs": selector.n_jobs,
        "random_state": selector.seed_,
    }
    evaluator = SubsetEvaluator(selector.estimator, **options)
    dummy = DummyClassifier() if is_classifier(selector.estimator) else DummyRegressor()
    support, everything = selector.support_, np.ones_like(selector.support_)
    at_random = evaluator.score(selector.random_supports(_RANDOM_SUBSETS, rng))
    scores = [
        evaluator.panel.sklearn_score(support),
        evaluator.panel.sklearn_score(everything),
        float(np.nan if np.isnan(at_random).all() else np.nanmean(at_random)),
        SubsetEvaluator(dummy, **options).panel.sklearn_score(support),
    ]
    return _Fold(scores, support)
