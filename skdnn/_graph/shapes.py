"""The shapes of what passes between nodes, and of the arrays that they own."""

from math import prod
from typing import NamedTuple

Pair = tuple[int, int]  # vertical, horizontal
Margins = tuple[Pair, Pair]  # (top, bottom), (left, right)

NO_MARGINS: Margins = (0, 0), (0, 0)


class Shape(NamedTuple):
    """One sample. A vector has no sides, a signal has a width, and an image a height too."""

    sides: tuple[int, ...]
    channels: int

    @classmethod
    def of(cls, lengths: tuple[int, ...]) -> "Shape":
        """Channels last."""
        return cls(tuple(lengths[:-1]), lengths[-1])

    @property
    def lengths(self) -> tuple[int, ...]:
        return (*self.sides, self.channels)

    @property
    def plane(self) -> Pair:
        """The height and the width, each one where there is none."""
        *_, height, width = (1, 1, *self.sides)
        return height, width

    @property
    def size(self) -> int:
        return prod(self.lengths)

    def with_plane(self, height: int, width: int) -> "Shape":
        return Shape((height, width)[2 - len(self.sides) :], self.channels)

    def padded(self, margins: Margins) -> "Shape":
        return self.with_plane(*(self.plane[axis] + sum(margins[axis]) for axis in (0, 1)))

    def __str__(self) -> str:
        return "×".join(map(str, self.lengths))


class Array(NamedTuple):
    """An array that a node owns. Its role names the fitted attribute that shows it."""

    role: str
    shape: tuple[int, ...]
    penalised: bool = False
    rate_factor: float = 1.0  # times the step size; zero if the solver leaves it alone
