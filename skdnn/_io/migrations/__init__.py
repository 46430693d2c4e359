"""Brings the saved state of any earlier format up to the present one, a format at a time."""

from dataclasses import fields
from typing import Any

from skdnn._io.migrations import format_1, format_2


def migrate(state: dict[str, Any], version: int, kind: Any) -> dict[str, Any]:
    """`kind` is the estimator's class."""
    defaults = {x.name: x.default for x in fields(kind)}
    for step in (format_1, format_2)[version - 1 :]:
        added = {name: x for name, x in step.ADDED.items() if name in defaults}
        state = {name: defaults[name] for name in added} | step.migrate(state)
        if fitted := state.get("_fitted"):
            state["_fitted"] = fitted | {"params": added | fitted["params"]}
    return state
