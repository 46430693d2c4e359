"""Each parameter, declared once with its default, its rule and its text.

They are the fields of dataclasses, which write the `__init__` that scikit-learn asks for: one that
only stores its arguments.
"""

from collections.abc import Mapping
from inspect import cleandoc
from numbers import Real
from typing import Any

from skdnn._rules import Rule, check_fields, ruled


def parameter(
    default: Any,
    rule: Rule,
    text: str,
    *,
    structural: bool = False,
    kw_only: bool = True,
) -> Any:
    """The first line of `text` is the type, as the docstring gives it.

    A `structural` parameter shapes the fitted network, so may not change under it.
    """
    notes = {"text": cleandoc(text), "structural": structural}
    return ruled(rule, default, kw_only=kw_only, **notes)


def check_parameters(kind: type, params: Mapping[str, Any]) -> dict[str, Any]:
    """Their plain forms."""
    if isinstance(rate := params["learning_rate"], Real):
        raise ValueError(
            f"The 'learning_rate' parameter must be the name of a schedule, such as 'constant'; "
            f"got {rate!r}. For the step size, pass learning_rate_init={rate!r}."
        )
    plain = check_fields(kind, params)
    if plain["rrelu_bounds"][0] >= plain["rrelu_bounds"][1]:
        raise ValueError(f"rrelu_bounds must be (lower, upper); got {plain['rrelu_bounds']}.")
    return plain
