"""What every kind of column can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from skdnn._inputs.columns.column import Column
from skdnn._rules import BOOLEAN


class Feature(NamedTuple):
    suffix: str  # follows the name of the user's column
    is_one_hot: bool = False


class Input(NamedTuple):
    """How an exported model takes the column. Text has the dtype `object`."""

    dtype: DTypeLike
    description: str
    width: int = 1


class Writer(Protocol):
    """Collects an ONNX graph, whose tensors are known by their names."""

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str: ...
    def constant(self, values: ArrayLike, dtype: DTypeLike = ...) -> str: ...
    def double(self, values: ArrayLike) -> str: ...
    def cast(self, x: str, dtype: DTypeLike) -> str: ...
    def look_up(self, x: str, default: int, **table: Any) -> str: ...


@dataclass(frozen=True, eq=False)
class Encoding(ABC):
    """One reading of a column. Each checks its fields when it is made, as a file may be damaged."""

    kind: ClassVar[str]

    @abstractmethod
    def features(self) -> list[Feature]: ...

    @abstractmethod
    def encode(self, column: Column) -> np.ndarray:
        """(rows, features), with NaN for a missing number."""

    @property
    def n_scores(self) -> int:
        """How many of the last features were learnt from the targets."""
        return 0

    @property
    @abstractmethod
    def input(self) -> Input: ...

    def feed(self, column: Column) -> np.ndarray:
        """The column as `input` describes it."""
        if self.input.dtype is object:  # whose values an exported model does not read
            return np.full((len(column), 1), "", object)
        return self.encode(column)

    def export(self, writer: Writer, x: str) -> list[str]:
        """What `encode` gives, as float64 tensors side by side. `x` is text or float64."""
        return [x]

    def to_state(self) -> dict[str, Any]:
        """Plain values and arrays of numbers, which any format can save."""
        return {x.name: getattr(self, x.name) for x in fields(self) if x.init}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Encoding":
        """Arrays are copied, since they may be mapped from a file."""
        values = {x.name: state[x.name] for x in fields(cls) if x.init}
        for x in fields(cls):
            if x.type is bool:
                BOOLEAN.check(x.name, values[x.name])
        return cls(
            **{k: np.array(x) if isinstance(x, np.ndarray) else x for k, x in values.items()}
        )


def score_features(name: str, n_scores: int) -> list[Feature]:
    return [Feature(f":{name}{k if n_scores > 1 else ''}") for k in range(n_scores)]


def require_array(array: Any, kind: str, *shape: int | None) -> None:
    """`kind` is that of the dtype, and None stands for any length."""
    if not (
        isinstance(array, np.ndarray)
        and (array.dtype.kind, array.ndim) == (kind, len(shape))
        and all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True))
        and np.isfinite(array).all()
    ):
        raise ValueError("the arrays that read its columns do not match")
