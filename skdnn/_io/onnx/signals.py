"""Signals of any length in one tensor, where NaN follows each one's end."""

import numpy as np

from skdnn._graph.graph import INPUT
from skdnn._graph.nodes import GlobalPooling, Node, Sliding
from skdnn._io.onnx.writer import Writer
from skdnn._plan.lengths import period_of
from skdnn._plan.model import Model
from skdnn._plan.rewriting import LOWEST_FLOAT, is_max_pooling


class Signals:
    """The twin of `_plan/masking.py`. An end is an integer of shape (rows, 1, 1, 1)."""

    def __init__(self, writer: Writer, x: str, model: Model) -> None:
        self.writer, self.x, add, integer = writer, x, writer.add, writer.integer
        is_known = add("Not", add("IsNaN", add("Gather", x, integer([0]), axis=1)))
        self.ends = {INPUT: add("ReduceSum", writer.cast(is_known, np.int64), integer([3]))}
        for node in model.graph.nodes:
            end = self.ends[node.inputs[0]]
            if isinstance(node, Sliding):
                end = add("Add", end, integer(sum(node.padding[1]) - node.reach[1] - 1))
                end = add("Add", add("Div", end, integer(node.strides[1])), integer(1))
                end = add("Max", end, integer(1))
            self.ends[node.name] = end
        # A width at which all the windows fit, and strided branches meet.
        width, own = self._width(x), integer(model.graph.input.sides[0])
        margin = add("Mod", add("Sub", own, width), integer(period_of(model)))
        self.positions = self._range(add("Max", add("Add", width, margin), own))
        self.last = add("Sub", self.ends[INPUT], integer(1))
        self.channels = model.graph.input.channels
        self.padded = self._take(add("Min", self.positions, self.last))

    def flipped(self) -> str:
        add = self.writer.add
        return self._take(add("Max", add("Sub", self.last, self.positions), self.writer.integer(0)))

    def before(self, node: Node, x: str) -> str:
        """What looks along a signal must find, past its end, what its own padding would hold."""
        if not isinstance(node, Sliding | GlobalPooling):
            return x
        writer, end = self.writer, self.ends[node.inputs[0]]
        if isinstance(node, GlobalPooling) and not is_max_pooling(node):  # to average over it
            factor = writer.add("Div", *(writer.cast(n, np.float32) for n in (self._width(x), end)))
            x = writer.add("Mul", x, factor)
        return self._mask(x, end, LOWEST_FLOAT if is_max_pooling(node) else 0)

    def after(self, node: Node, x: str) -> str:
        """The lowest float must go no farther."""
        has_lowest = isinstance(node, Sliding) and is_max_pooling(node)
        return self._mask(x, self.ends[node.name], 0) if has_lowest else x

    def _mask(self, x: str, end: str, filler: float) -> str:
        is_signal = self.writer.add("Less", self._range(self._width(x)), end)
        return self.writer.add("Where", is_signal, x, self.writer.constant(filler))

    def _take(self, positions: str) -> str:
        positions = self.writer.add("Expand", positions, self.writer.integer([self.channels, 1, 1]))
        return self.writer.add("GatherElements", self.x, positions, axis=3)

    def _width(self, x: str) -> str:
        return self.writer.add("Gather", self.writer.add("Shape", x), self.writer.integer(3))

    def _range(self, stop: str) -> str:
        return self.writer.add("Range", self.writer.integer(0), stop, self.writer.integer(1))
