"""Reads the parameters that list columns."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from skdnn._inputs.columns.messages import quote


def read_listing(parameter: Any) -> list[Any]:
    """The names, indices or mask as a list, which is empty if the parameter lists nothing."""
    return [] if parameter is None or isinstance(parameter, str) else list(parameter)


def lists_any(listing: list[Any]) -> bool:
    return any(listing) if _is_mask(listing) else True


def find_listed(listing: list[Any], labels: Sequence[Any], parameter: str) -> set[int]:
    """The positions of the listed columns. An integer is a position, never a label."""
    if listing and _is_mask(listing):
        if len(listing) != len(labels):
            raise ValueError(
                f"{parameter} is a mask of {len(listing)} columns, but X has {len(labels)}."
            )
        return {position for position, is_listed in enumerate(listing) if is_listed}
    if _are_indices(listing):
        if outside := [index for index in listing if not 0 <= index < len(labels)]:
            raise ValueError(
                f"{parameter} has the index {outside[0]}, but the columns of X run "
                f"from 0 to {len(labels) - 1}."
            )
        return set(map(int, listing))
    if unknown := set(listing).difference(labels):
        hint = " Without column names, give indices." if isinstance(labels, range) else ""
        raise ValueError(f"{parameter} names {quote(min(unknown))}, which is no column of X.{hint}")
    names = set(listing)
    return {position for position, label in enumerate(labels) if label in names}


def _is_mask(listing: list[Any]) -> bool:
    return all(isinstance(item, bool | np.bool_) for item in listing)


def _are_indices(listing: list[Any]) -> bool:
    return all(isinstance(item, Integral) and not isinstance(item, bool) for item in listing)
