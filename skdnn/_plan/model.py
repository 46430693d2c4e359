"""A graph with its weights, laid out for the engine."""

import copy
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from skdnn._data.arrays import copy_checked
from skdnn._engine import machine
from skdnn._engine.memory import zeros
from skdnn._graph.graph import INPUT, OUTPUT, Graph, is_idle
from skdnn._graph.nodes import Activation, BatchNorm, Dense, Dropout, Embedding, Node
from skdnn._graph.shapes import Array
from skdnn._inputs.scaling import Scaling

Arrays = dict[str, list[np.ndarray]]  # by role, each in the order of the networks and their nodes


class Slot(NamedTuple):
    """Where an array lies in a flat buffer, as a matrix with padded rows."""

    array: Array
    offset: int
    rows: int
    columns: int
    stride: int
    transposed: bool

    def view(self, buffer: np.ndarray) -> np.ndarray:
        padded = buffer[self.offset : self.offset + self.rows * self.stride]
        matrix = padded.reshape(self.rows, self.stride)[:, : self.columns]
        return matrix.T if self.transposed else matrix.reshape(self.array.shape)


class Model:
    """One or more networks of one graph, whose outputs are averaged.

    Their parameters lie in `buffer`, one network after another, and `slots` places each node's
    arrays in a network's part. Gradients and the solver's state use buffers of the same layout.
    """

    def __init__(self, graph: Graph, scaling: Scaling, n_networks: int = 1) -> None:
        self.scaling, self.n_networks = scaling, n_networks
        self.instruction_set = machine.active
        self.frozen: frozenset[str] = frozenset()  # nodes that training leaves alone
        self.fixed_statistics: frozenset[str] = frozenset()  # nodes that ignore a batch's own
        self.reads_padded = False  # whether X is signals that end in NaN
        # Shifts are for this length, and padding is in no statistic. With None, as in format 2,
        # training pads all the signals to one length and treats them alike.
        self.usual_length: int | None = None
        self._set_graph(graph)
        self.slots: dict[str, list[Slot]] = {}
        self.network_size = 0
        for node in graph.nodes:
            self.slots[node.name] = [self._place(node, array) for array in node.arrays]
        self.buffer = zeros(1, n_networks * self.network_size)[0]

    def _set_graph(self, graph: Graph) -> None:
        self.graph = graph
        held = [x for x in graph.nodes if isinstance(x, Activation) or not is_idle(x)]
        # Both are for one sample in one network.
        self.values_per_row = graph.input.size + sum(node.output.size for node in held)
        self.multiply_adds = sum(node.multiply_adds for node in graph.nodes)
        self.n_views = 1 + graph.averages_flips  # of a sample, in prediction
        self.idle_predictors: dict[Any, list[Any]] = {}

    def _place(self, node: Node, array: Array) -> Slot:
        rows, columns = prod(array.shape[:-1]), array.shape[-1]
        # A few outputs would leave most of each vector empty.
        transposed = (
            array.role == "coefs"
            and node.name == OUTPUT
            and not _may_read_entries(self.graph, node)
            and 2 * columns <= self.instruction_set.lanes <= rows
        )
        if transposed:
            rows, columns = columns, rows
        stride = self.instruction_set.stride(columns)
        slot = Slot(array, self.network_size, rows, columns, stride, transposed)
        self.network_size += rows * stride
        return slot

    @property
    def n_outputs(self) -> int:
        return self.graph.shapes[OUTPUT].channels

    def count_outputs(self, target: str) -> int:
        """The networks' outputs are averaged, and what any other node gives is joined."""
        return self.graph.shapes[target].size * (1 if target == OUTPUT else self.n_networks)

    @property
    def n_parameters(self) -> int:
        """How many numbers the solver learns."""
        return self.n_networks * sum(node.n_parameters for node in self.graph.nodes)

    @property
    def takes_sparse_rows(self) -> bool:
        return not (self.graph.of_kind(Embedding) or self.scaling.center.any())

    @property
    def reads_only_entries(self) -> bool:
        """Whether the zeros of a sparse row cost nothing."""
        return all(isinstance(node, Dense) for node in self.graph.readers[INPUT])

    def parts_of(self, buffer: np.ndarray) -> np.ndarray:
        """A row for each network."""
        return buffer.reshape(self.n_networks, self.network_size)

    def networks(self) -> list["Model"]:
        """Each network as a model of its own, which shares this one's weights."""
        return [self._with_buffer(part) for part in self.parts_of(self.buffer)]

    def arrays_by_node(self, buffer: np.ndarray | None = None) -> Arrays:
        """Views of the first network's arrays, in the model's buffer or another of its layout."""
        buffer = self.buffer if buffer is None else buffer
        return {name: [slot.view(buffer) for slot in slots] for name, slots in self.slots.items()}

    def views(self, buffer: np.ndarray | None = None) -> Arrays:
        """The arrays in the model's buffer, or in another of its layout, without their padding."""
        arrays: Arrays = {}
        for part in self.parts_of(self.buffer if buffer is None else buffer):
            for slots in self.slots.values():
                for slot in slots:
                    arrays.setdefault(slot.array.role, []).append(slot.view(part))
        return arrays

    def fill(self, arrays: Mapping[str, Any], buffer: np.ndarray | None = None) -> None:
        """Copy in an array for each of `views(buffer)`."""
        for role, views in self.views(buffer).items():
            given: Sequence[Any] | None = arrays.get(role)
            if not isinstance(given, list | tuple | np.ndarray) or len(given) != len(views):
                raise ValueError(f"{role}_ must be a list of {len(views)} arrays.")
            for number, (view, values) in enumerate(zip(views, given, strict=True)):
                copy_checked(view, values, f"{role}_[{number}]")

    def check_finite(self) -> None:
        scaling = {name: [array] for name, array in self.scaling.arrays.items()}
        for role, arrays in (self.views() | scaling).items():
            if not all(np.isfinite(array).all() for array in arrays):
                raise ValueError(f"{role}_ contains NaN or infinity.")
        if not self.scaling.scale.all():
            raise ValueError("scale_ contains a zero.")

    def copy(self, graph: Graph | None = None) -> "Model":
        """`graph` may differ from the model's in anything but its arrays."""
        twin = self._with_buffer(zeros(1, len(self.buffer))[0])
        twin.buffer[:] = self.buffer
        twin.scaling = copy.deepcopy(self.scaling)
        if graph is not None:
            twin._set_graph(graph)
        return twin

    def for_scaled_rows(self, graph: Graph | None = None) -> "Model":
        """One that shares this one's weights, and reads rows that this one's reader has made.

        `graph` may be the end of the model's, for rows that have been through the rest too.
        """
        twin = self._with_buffer(self.buffer)
        twin._set_graph(graph or self.graph)
        channels = twin.graph.input.channels
        twin.scaling = Scaling(np.zeros(channels), np.ones(channels))
        return twin

    def for_padded_signals(self, length: int) -> "Model":
        """One that shares this one's weights, and reads signals of up to this length."""
        twin = self._with_buffer(self.buffer)
        twin._set_graph(self.graph.for_input(self.graph.input.with_plane(1, length)))
        twin.reads_padded = True
        return twin

    def with_usual_length(self, length: int | None) -> "Model":
        twin = self._with_buffer(self.buffer)
        twin.usual_length = length
        return twin

    def with_frozen(self, nodes: frozenset[str], fixes_all_statistics: bool) -> "Model":
        """One that shares this one's weights, and whose training leaves these nodes alone."""
        twin = self._with_buffer(self.buffer)
        twin.frozen = nodes
        twin.fixed_statistics = frozenset(self.slots) if fixes_all_statistics else nodes
        twin.slots = self.slots | {
            name: [x._replace(array=x.array._replace(rate_factor=0.0)) for x in self.slots[name]]
            for name in nodes
        }
        return twin

    @property
    def uses_batch_statistics(self) -> bool:
        return any(x.name not in self.fixed_statistics for x in self.graph.of_kind(BatchNorm))

    def _with_buffer(self, buffer: np.ndarray) -> "Model":
        twin = copy.copy(self)
        twin.buffer, twin.n_networks = buffer, len(buffer) // self.network_size
        twin.idle_predictors = {}
        return twin


def _may_read_entries(graph: Graph, node: Node) -> bool:
    """Whether it can be handed sparse rows, once the nodes that prediction skips are gone."""
    return not graph.input.sides and all(
        isinstance(earlier, Dropout) or is_idle(earlier) for earlier in graph.up_to(node.name)[:-1]
    )
