"""Reads `monotonic_cst` as a direction for each of the user's columns: 1, -1, or 0 for none."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from skdnn._inputs.columns.selection import find_listed
from skdnn._rules import NONE, TEXT, Rule, integer, sequence

_SIGN = Rule("-1, 0 or 1", lambda value: isinstance(value, Real) and value in (-1, 0, 1), int)
_SIGNS, _COLUMN = sequence(_SIGN, 1), TEXT | integer(0)
_BY_COLUMN = Rule(
    "a dict from columns' names or indices to such values",
    lambda value: (
        hasattr(value, "items")  # as a Series has, whose order need not be the columns'
        and all(_COLUMN.accepts(key) and _SIGN.accepts(x) for key, x in value.items())
    ),
    lambda value: {_COLUMN.plain(key): int(x) for key, x in value.items()},
)
_EITHER = _SIGNS | _BY_COLUMN
DIRECTIONS = NONE | Rule(_EITHER.description, _EITHER.accepts, (_BY_COLUMN | _SIGNS).plain)


def constrains_any(parameter: Any) -> bool:
    return any(parameter.values() if isinstance(parameter, dict) else parameter or ())


def find_directions(parameter: Any, labels: Sequence[Any]) -> np.ndarray | None:
    """None if no column is constrained."""
    if parameter is None:
        return None
    directions = np.zeros(len(labels), np.int8)
    if isinstance(parameter, dict):
        signs: dict[int, int] = {}
        for column, sign in parameter.items():
            for position in _find_column(column, labels):
                if signs.setdefault(position, sign) != sign:
                    raise ValueError(f"monotonic_cst gives {labels[position]!r} two directions.")
                directions[position] = sign
    elif len(parameter) == len(labels):
        directions[:] = parameter
    else:
        raise ValueError(
            f"monotonic_cst has {len(parameter)} values, but X has {len(labels)} columns."
        )
    return directions if directions.any() else None


def _find_column(key: str | int, labels: Sequence[Any]) -> set[int]:
    positions = find_listed([key], labels, "monotonic_cst")
    if isinstance(key, int) and labels[key] != key and key in labels:
        raise ValueError(
            f"monotonic_cst has the key {key}, which is one column's label and another's position. "
            f"Name the columns with strings, or give a list of every column's direction."
        )
    return positions


def restore_directions(saved: Any, parameter: Any, shape: tuple[int, ...]) -> np.ndarray | None:
    if saved is None and not constrains_any(parameter):
        return None
    if not (constrains_any(parameter) and np.shape(saved) == shape and _SIGNS.accepts(saved)):
        raise ValueError("its columns' directions do not match monotonic_cst")
    return np.array(saved, np.int8)
