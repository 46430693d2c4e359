"""The rules that give each "auto" its value. The manual has them in tables."""

from dataclasses import replace
from typing import Any

from skdnn._defaults import bag, convolutional, dense, shared
from skdnn._defaults.facts import Facts, Params, Rules
from skdnn._graph.architecture import Architecture
from skdnn._graph.assembly import build_graph
from skdnn._graph.graph import is_idle
from skdnn._graph.nodes import Activation, BatchNorm, Maxout
from skdnn._rules import configure

__all__ = ["Facts", "resolve"]

# A later call keeps the others' values, and chooses these again.
_FOLLOW_THE_CALL = {"early_stopping", "scoring", "calibrate"}
_FOLLOW_THE_SOLVER = {
    *("dropout", "random_shift", "batch_size", "max_iter", "learning_rate", "learning_rate_init"),
    *("tol", "n_iter_no_change", "validation_fraction", "weight_decay", "average_weights"),
}


def resolve(params: Params, facts: Facts, earlier: Params) -> dict[str, Any]:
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
    return resolved


def _choose_rules(params: Params, facts: Facts, earlier: Params) -> Rules:
    is_described = (
        params["layers"] is not None
        or params["hidden_layer_sizes"] != "auto"
        or params["scaling"] is None
        or facts.is_linear
    )
    # A model that began as one plain network carries on as one.
    began_plain = earlier.get("output_init_scale") == earlier.get("n_networks") == 1
    if not (facts.sample.sides or is_described or began_plain or params["solver"] == "lbfgs"):
        return bag.RULES
    rules = (
        shared.PLAIN | (convolutional.RULES if facts.sample.sides else dense.RULES) | shared.RULES
    )
    return rules | shared.BESIDE_LAYERS if params["layers"] is not None else rules


def _with_facts_of_the_network(params: Params, facts: Facts) -> Facts:
    if params["layers"] is None:
        functions = params["activation"]
        functions = set(functions) if isinstance(functions, tuple) else {functions}
        has_no_layers = not facts.sample.sides and params["hidden_layer_sizes"] == ()
        return replace(facts, is_linear=functions == {"identity"} or has_no_layers)
    given = {name: value for name, value in params.items() if value != "auto"}
    graph = build_graph(configure(Architecture, given), facts.sample, facts.n_outputs)
    bends = [x for x in graph.nodes if isinstance(x, Activation | Maxout) and not is_idle(x)]
    return replace(facts, is_linear=not bends, normalises=bool(graph.of_kind(BatchNorm)))
