"""Encodings as plain values and arrays of numbers. Each encoding checks itself as it is rebuilt."""

import operator
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from skdnn._inputs.columns.category import Category
from skdnn._inputs.columns.encodings import Encoding
from skdnn._inputs.columns.moment import Moment
from skdnn._inputs.columns.number import Number
from skdnn._inputs.columns.statistics import Statistics


def write_encoding(encoding: Encoding) -> dict[str, Any]:
    if isinstance(encoding, Number):
        return {"type": "number", "kind": encoding.kind}
    if isinstance(encoding, Moment):
        return {"type": "moment", "parts": list(encoding.parts), "zone": encoding.zone}
    return {
        "type": "category",
        "levels": _pack(encoding.levels),
        "n_one_hot": encoding.n_one_hot,
        "statistics": dict(vars(encoding.statistics)) if encoding.statistics else None,
    }


def read_encoding(state: dict[str, Any]) -> Encoding:
    match state["type"]:
        case "number":
            return Number(state["kind"])
        case "moment":
            zone = None if state["zone"] is None else str(state["zone"])
            return Moment(tuple(state["parts"]), zone)
        case "category":
            statistics = None if state["statistics"] is None else Statistics(**state["statistics"])
            if statistics:  # its arrays may be mapped from a file
                statistics = Statistics(*map(np.array, vars(statistics).values()))
            n_one_hot = operator.index(state["n_one_hot"])
            return Category(_unpack(**state["levels"]), n_one_hot, statistics)
    raise ValueError(f"There is no encoding of the type {state['type']!r}.")


def _pack(texts: Sequence[str]) -> dict[str, np.ndarray]:
    """End to end: a string array pads all to the longest, and skops is slow over a long list."""
    return {
        "utf8": np.frombuffer("".join(texts).encode(errors="surrogatepass"), np.uint8),
        "bounds": np.cumsum([0, *map(len, texts)]),
    }


def _unpack(utf8: np.ndarray, bounds: np.ndarray) -> tuple[str, ...]:
    if not isinstance(utf8, np.ndarray) or (utf8.dtype, utf8.ndim) != (np.uint8, 1):
        raise TypeError("The text of the levels must be an array of bytes.")
    text = utf8.tobytes().decode(errors="surrogatepass")
    ends = list(map(operator.index, bounds))
    if ends[:1] != [0] or ends[-1] != len(text) or ends != sorted(ends):
        raise ValueError("The bounds of the levels do not match their text.")
    return tuple(text[start:end] for start, end in pairwise(ends))
