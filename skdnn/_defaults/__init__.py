"""Settles each "auto": by the user's value, else by a constraint, else by a rule on the data."""

from dataclasses import replace
from typing import Any, NamedTuple

from skdnn._defaults import images, pretrained, signals, tables
from skdnn._defaults.constraints import CONSTRAINTS, OFF, unused_parameters
from skdnn._defaults.facts import Facts, Params, Rules
from skdnn._graph.architecture import Architecture
from skdnn._graph.assembly import build_graph
from skdnn._rules import configure

__all__ = ["TEXTBOOK", "Choice", "Facts", "resolve"]

TEXTBOOK: dict[str, Any] = OFF | {"solver": "adam", "learning_rate": "constant"}

# A later call keeps the other parameters' values, and chooses these again.
_FOLLOW_THE_CALL = {"early_stopping", "scoring", "calibrate"}
_FOLLOW_THE_SOLVER = {
    *("dropout", "random_shift", "random_flip", "random_zoom", "weight_decay", "average_weights"),
    *("max_iter", "learning_rate", "learning_rate_init", "tol", "n_iter_no_change", "batch_size"),
}


class Choice(NamedTuple):
    params: Params  # with no "auto" left
    unused: tuple[str, ...]  # those that had no effect
    # Which of `early_stopping` and `calibrate` the first call went without. A later call takes up
    # neither unasked, since rows that a model has trained on cannot validate it.
    forgone: tuple[str, ...]


def resolve(params: Params, facts: Facts, earlier: Choice | None) -> Choice:
    given = {name: value for name, value in params.items() if value != "auto"}
    facts = replace(facts, asked=frozenset(given))
    rules = {name: rule for name, rule in _choose_rules(facts).items() if name in params}
    rules |= dict.fromkeys(earlier.forgone if earlier else (), False)
    values = _Values(_kept(params, earlier) | given, rules, facts)
    for constraint in CONSTRAINTS:
        if constraint.holds(values, values.facts):
            for name, value in constraint.settles.items():
                if name in params and name not in values.fixed:
                    values[name] = value(values, values.facts) if callable(value) else value
                    values.fixed.add(name)
    resolved = {name: values[name] for name in params}
    for constraint in CONSTRAINTS:
        constraint.refuse_conflicts(values, values.facts)
    unused = unused_parameters(values, facts) & params.keys() - given.keys()
    if earlier:
        return Choice(resolved, tuple(sorted(unused & set(earlier.unused))), earlier.forgone)
    forgone = tuple(name for name in ("early_stopping", "calibrate") if not resolved.get(name))
    return Choice(resolved, tuple(sorted(unused)), forgone)


def _kept(params: Params, earlier: Choice | None) -> dict[str, Any]:
    if earlier is None:
        return {}
    names = earlier.params.keys() - _FOLLOW_THE_CALL
    if params["solver"] not in ("auto", earlier.params["solver"]):
        names -= _FOLLOW_THE_SOLVER
    return {name: earlier.params[name] for name in names}


class _Values(dict[str, Any]):
    """The values so far. A rule runs only when its value is wanted, since some take work."""

    def __init__(self, fixed: Params, rules: Rules, facts: Facts) -> None:
        super().__init__(fixed)
        self.fixed, self.facts, self.rules = set(fixed), facts, rules
        self.facts = replace(facts, size=self["image_size"], given=frozenset(fixed))
        if self["layers"] is not None and not facts.is_pretrained:
            graph = build_graph(configure(Architecture, fixed), facts.sample, facts.n_outputs)
            self.facts = replace(self.facts, graph=graph)

    def __missing__(self, name: str) -> Any:
        """None if this kind of estimator has no such parameter."""
        rule = self.rules.get(name)
        self[name] = rule(self.facts) if callable(rule) else rule
        return self[name]


def _choose_rules(facts: Facts) -> Rules:
    rules = (tables.RULES, signals.RULES, images.RULES)[len(facts.sample.sides)]
    return pretrained.adapt(rules, facts) if facts.is_pretrained else rules
