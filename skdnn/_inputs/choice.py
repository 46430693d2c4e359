"""Chooses a model's reader, for new rows or from a file."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from scipy.sparse import issparse

from skdnn._inputs.directions import restore_directions
from skdnn._inputs.maps import MapReader
from skdnn._inputs.reader import Lesson, Reader
from skdnn._inputs.samples import Reading
from skdnn._inputs.sparse import SparseReader
from skdnn._inputs.tables import TableReader

_KINDS: dict[str, type[Reader]] = {"table": TableReader, "sparse": SparseReader, "maps": MapReader}


def learn_reader(X: Any, reading: Reading, lesson: Lesson) -> tuple[Reader, Any]:
    kind = "maps" if reading.takes_maps else "sparse" if issparse(X) else "table"
    return _KINDS[kind].learn(X, reading, lesson)


def reader_to_state(reader: Reader) -> dict[str, Any]:
    (kind,) = (name for name, kind in _KINDS.items() if type(reader) is kind)
    return {"kind": kind, "directions": reader.directions} | reader.to_state()


def reader_from_state(state: Mapping[str, Any], reading: Reading) -> Reader:
    reader = _KINDS[state["kind"]].from_state(state, reading)
    directions = restore_directions(state["directions"], reading.monotonic_cst, reader.given_shape)
    return replace(reader, directions=directions)
