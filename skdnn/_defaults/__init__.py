"""The rules that give each "auto" its value. The manual has them in tables."""

from dataclasses import replace
from typing import NamedTuple

from skdnn._defaults import bag, convolutional, dense, shared, stack, transfer
from skdnn._defaults.facts import Facts, Params, Rules
from skdnn._graph.architecture import Architecture
from skdnn._graph.assembly import build_graph
from skdnn._graph.graph import is_idle
from skdnn._graph.nodes import Activation, BatchNorm, Maxout
from skdnn._rules import configure
from skdnn.layers import Layer

__all__ = ["Choice", "Facts", "is_described", "resolve"]

# A later call keeps the others' values, and chooses these again.
_FOLLOW_THE_CALL = {"early_stopping", "scoring", "calibrate"}
_FOLLOW_THE_SOLVER = {
    *("dropout", "random_shift", "batch_size", "max_iter", "learning_rate", "learning_rate_init"),
    *("tol", "n_iter_no_change", "validation_fraction", "weight_decay", "average_weights"),
    *("random_flip", "random_zoom"),
}


class Choice(NamedTuple):
    params: Params
    layers: tuple[Layer, ...] | None  # written by the rules, to stand in for `layers=None`


def resolve(params: Params, facts: Facts, earlier: Params) -> Choice:
    """Replace each "auto" by its value in an `earlier` call, or else by its rule."""
    facts = _with_facts_of_the_network(params, facts)
    rules = _choose_rules(params, facts, earlier)
    kept = earlier.keys() - _FOLLOW_THE_CALL
    if params["solver"] not in ("auto", earlier.get("solver")):
        kept -= _FOLLOW_THE_SOLVER
    resolved = dict(params)
    for name, rule in rules.items():
        if resolved.get(name) == "auto":
            resolved[name] = earlier[name] if name in kept else rule(resolved, facts)
    resolved |= {name: earlier[name] for name in earlier if resolved[name] == "auto"}
    writes_layers = rules is stack.RULES and not earlier
    return Choice(resolved, stack.write_layers(resolved, facts) if writes_layers else None)


def is_described(params: Params) -> bool:
    """Then no new ingredient comes in unasked."""
    functions = params["activation"]
    return (
        params["layers"] is not None
        or params["hidden_layer_sizes"] != "auto"
        or params.get("filters", "auto") != "auto"
        or params["scaling"] is None
        or set(functions if isinstance(functions, tuple) else [functions]) == {"identity"}
    )


def _choose_rules(params: Params, facts: Facts, earlier: Params) -> Rules:
    if facts.is_pretrained:
        return transfer.RULES
    # A model that began as one plain network carries on as one.
    began_plain = earlier.get("output_init_scale") == earlier.get("n_networks") == 1
    if not (is_described(params) or began_plain or params["solver"] == "lbfgs"):
        if not facts.sample.sides:
            return bag.RULES
        if stack.suits(params):
            return stack.RULES
    rules = (
        shared.PLAIN | (convolutional.RULES if facts.sample.sides else dense.RULES) | shared.RULES
    )
    return rules | shared.BESIDE_LAYERS if params["layers"] is not None else rules


def _with_facts_of_the_network(params: Params, facts: Facts) -> Facts:
    if facts.is_pretrained:
        return facts
    if params["layers"] is None:
        functions = params["activation"]
        functions = set(functions) if isinstance(functions, tuple) else {functions}
        has_no_layers = not facts.sample.sides and params["hidden_layer_sizes"] == ()
        return replace(facts, is_linear=functions == {"identity"} or has_no_layers)
    given = {name: value for name, value in params.items() if value != "auto"}
    graph = build_graph(configure(Architecture, given), facts.sample, facts.n_outputs)
    bends = [x for x in graph.nodes if isinstance(x, Activation | Maxout) and not is_idle(x)]
    widest = max(shape.size for shape in graph.shapes.values())
    normalises = bool(graph.of_kind(BatchNorm))
    return replace(facts, is_linear=not bends, normalises=normalises, widest=widest)
