"""Notices when a parameter that shaped the fitted network has been changed."""

import functools
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from skdnn._defaults.constraints import replaced_by_layers
from skdnn._estimators.pretrained import FREE
from skdnn._graph.nodes import Activation, Maxout, Pooling
from skdnn._rules import Rule, brief, configure
from skdnn._targets.base import Goal
from skdnn._training.state import Fitted


@functools.cache
def structural_rules(kind: type) -> dict[str, Rule]:
    return {x.name: x.metadata["rule"] for x in fields(kind) if x.metadata.get("structural")}


def check_structure(kind: type, params: Mapping[str, Any], fitted: Fitted) -> None:
    """Raise if `params` ask for another network than the fitted one."""
    applies = _which_apply(fitted)
    for name, rule in structural_rules(kind).items():
        then = fitted.params[name]
        if fitted.is_pretrained and name not in FREE:
            continue
        if applies.get(name, True) and rule.check(name, params[name]) not in ("auto", then):
            raise _changed(name, params[name], then)
    # The loss may change, but not what the outputs stand for.
    names = [x for x in ("loss", "quantile", "power") if x in fitted.params]
    rules = {x.name: x.metadata["rule"] for x in fields(kind) if x.name in names}
    now = configure(Goal, {name: rules[name].check(name, params[name]) for name in names})
    then = fitted.targets.goal
    if (now.has_log_link, len(now.levels or ())) != (then.has_log_link, len(then.levels or ())):
        name = next(x for x in names if getattr(now, x) != getattr(then, x))
        raise _changed(name, params[name], fitted.params[name])


def _which_apply(fitted: Fitted) -> dict[str, bool]:
    graph = fitted.model.graph
    functions = {node.function for node in graph.of_kind(Activation)}
    applies = {
        "negative_slope": "leaky_relu" in functions,
        "rrelu_bounds": "rrelu" in functions,
        "maxout_pieces": bool(graph.of_kind(Maxout)),
        "hidden_layer_sizes": fitted.params.get("head", "fc") == "fc",
        "pool_size": bool(graph.of_kind(Pooling)),
        "pool_stride": bool(graph.of_kind(Pooling)),
    }
    has_layers = fitted.params["layers"] is not None
    replaced = replaced_by_layers(fitted.is_pretrained) if has_layers else ()
    return applies | dict.fromkeys(replaced, False)


def _changed(name: str, now: Any, then: Any) -> ValueError:
    return ValueError(
        f"{name} is now {brief(now)}, but the network was fitted with {name}={brief(then)}. Set it "
        f"back, or call fit with warm_start=False to start afresh."
    )
