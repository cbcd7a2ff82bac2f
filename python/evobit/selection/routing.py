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
    params = {name: values for name, values in params.items() if values is not None}
    if not (params and _is_on()):
        _refuse_all_but({_WEIGHTS}, params)
        return params.get(_WEIGHTS), None
    scorer = _judge(estimator, scoring)
    to_fit, to_score = _weight_name(estimator, "fit"), _weight_name(scorer, "score")
    _routed(estimator, "fit", params)
    if to_fit not in params:  # a silent scorer is an error only if the weights would go nowhere
        _routed(scorer, "score", params)
    _refuse_all_but({to_fit, to_score}, params)
    return params.get(to_fit), params.get(to_score)


def _refuse_all_but(wanted: set[str], params: dict[str, Any]) -> None:
    if unknown := ", ".join(sorted(params.keys() - wanted)):
        raise TypeError(
            f"fit takes groups and sample_weight, not {unknown}"
            if not _is_on()
            else f"neither the estimator nor the scorer asks for row weights as {unknown}"
        )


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
