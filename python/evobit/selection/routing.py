"""Who gets row weights and groups, and by what name, with or without metadata routing."""

from collections.abc import Iterator
from typing import Any

from sklearn import get_config
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, get_routing_for_object

from evobit._types import Estimator

_WEIGHTS = "sample_weight"


def _is_on() -> bool:
    return bool(get_config()["enable_metadata_routing"])


def router(estimator: Estimator, scoring: Any) -> MetadataRouter:
    """Sends what a selector's `fit` is given on to the estimator's `fit` and to the scorer."""
    return _router(fit=estimator, score=_judge(estimator, scoring))


def _judge(estimator: Estimator, scoring: Any) -> Any:
    """Whose requests count. In scikit-learn 1.6 the default scorer hides a pipeline's."""
    return estimator if scoring is None else check_scoring(estimator, scoring)


def _router(**consumers: Any) -> MetadataRouter:
    """Each consumer is named for the method that is called."""
    router = MetadataRouter(owner="GeneticSelector")
    for method, consumer in consumers.items():
        calls = MethodMapping().add(caller="fit", callee=method)
        calls.add(caller="fit_transform", callee=method)
        router.add(method_mapping=calls, **{method: consumer})
    return router


def _routed(consumer: Any, method: str, params: dict[str, Any]) -> dict[str, Any]:
    """What `method` takes of `params`. scikit-learn raises if it has said neither yes nor no."""
    routed = _router(**{method: consumer}).route_params(caller="fit", params=params)
    return dict(routed[method][method])


def _require_answers(routing: Any, method: str, params: dict[str, Any]) -> None:
    """Raise for a step at any depth that has not said whether it wants `params`."""
    if isinstance(routing, MetadataRouter):
        for _, step in routing:
            for caller, callee in step.mapping:
                if caller == method:
                    _require_answers(step.router, callee, params)
    else:
        _routed(routing, method, params)


def _wishes(routing: Any) -> Iterator[object]:
    """What each step has said of weights: yes, no, nothing, or an alias."""
    if isinstance(routing, MetadataRouter):
        for _, step in routing:
            yield from _wishes(step.router)
    else:
        yield from (methods.requests.get(_WEIGHTS) for methods in (routing.fit, routing.score))


def _weight_name(consumer: Any, method: str) -> str:
    """The name by which `method` asks for weights; empty if it does not."""
    routing = get_routing_for_object(consumer)
    aliases = {wish for wish in _wishes(routing) if isinstance(wish, str)}
    names = sorted(routing.consumes(method, aliases | {_WEIGHTS}))
    if len(names) > 1:
        raise ValueError(f"all steps must ask for weights to {method} by one name, not {names}")
    return names[0] if names else ""


def weighted_steps(estimator: Estimator) -> list[bool]:
    """Routing requests shape a weighted fit, but are not among an estimator's parameters."""
    return list(map(bool, _wishes(get_routing_for_object(estimator)))) if _is_on() else []


def share_weights(estimator: Estimator, scoring: Any, params: dict[str, Any]) -> tuple[Any, Any]:
    """The row weights for fitting and for scoring, as `cross_val_score` would share them out."""
    if params.get(_WEIGHTS) is None:
        params = {name: values for name, values in params.items() if name != _WEIGHTS}
    if not (params and _is_on()):
        _refuse(params.keys() - {_WEIGHTS}, _WEIGHTS)
        return params.get(_WEIGHTS), None
    scorer = _judge(estimator, scoring)
    to_fit, to_score = _weight_name(estimator, "fit"), _weight_name(scorer, "score")
    _require_answers(get_routing_for_object(estimator), "fit", params)
    if params.get(to_fit) is None:  # a silent scorer is an error only if the weights go nowhere
        _require_answers(get_routing_for_object(scorer), "score", params)
    unwanted = params.keys() - {to_fit, to_score}
    _refuse(unwanted, "the row weights that the estimator or the scorer asks for")
    return params.get(to_fit), params.get(to_score)


def _refuse(unwanted: set[str], weights: str) -> None:
    if names := ", ".join(sorted(unwanted)):
        raise TypeError(f"unexpected keyword {names}: only groups and {weights} are passed on")


def fit_arguments(estimator: Estimator, weights: Any, groups: Any) -> dict[str, Any]:
    """Without routing, a pipeline's weights are for its last step."""
    if _is_on():
        return _as_asked(estimator, "fit", weights, groups)
    path = ""
    while isinstance(estimator, Pipeline):
        step, estimator = estimator.steps[-1]
        path += f"{step}__"
    return {} if weights is None else {path + _WEIGHTS: weights}


def score_arguments(
    estimator: Estimator, scoring: Any, weights: Any, groups: Any
) -> dict[str, Any]:
    if _is_on():
        return _as_asked(_judge(estimator, scoring), "score", weights, groups)
    return {} if weights is None else {_WEIGHTS: weights}


def _as_asked(consumer: Any, method: str, weights: Any, groups: Any) -> dict[str, Any]:
    """The weights by the name that `method` has for them, and the groups if it asks."""
    arguments = {}
    if weights is not None:
        name = _weight_name(consumer, method)
        arguments = _routed(consumer, method, {name: weights}) if name else {_WEIGHTS: weights}
    if groups is not None and get_routing_for_object(consumer).consumes(method, ["groups"]):
        arguments |= _routed(consumer, method, {"groups": groups})
    return arguments
