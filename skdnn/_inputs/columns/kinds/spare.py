"""Room for what later calls may bring, since a network cannot gain inputs."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.kinds.base import Encoding, Feature, Input, Writer
from skdnn._rules import integer


@dataclass(frozen=True, eq=False)
class Spare(Encoding):
    """Zeros, which have no influence until other encodings take their place."""

    kind: ClassVar = "spare"

    width: int

    def __post_init__(self) -> None:
        integer(0, 1024).check("width", self.width)

    def features(self) -> list[Feature]:
        return [Feature(f":spare{k}") for k in range(self.width)]

    def encode(self, column: Column) -> np.ndarray:
        return np.zeros((len(column), self.width), bool)

    @property
    def input(self) -> Input:
        return Input(object, "unused")

    def export(self, writer: Writer, x: str) -> list[str]:
        return [export_zeros(writer, x, self.width)]


def export_zeros(writer: Writer, x: str, width: int) -> str:
    zeros = writer.cast(writer.add("ConstantOfShape", writer.add("Shape", x)), np.float64)
    return writer.add("Mul", zeros, writer.double(np.zeros(width)))
