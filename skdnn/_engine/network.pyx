"""Takes a chunk of rows through the layers.

Layers are grouped into segments. A segment takes a few rows through all its layers while they are
in cache, and the tensors inside it hold only those rows.
"""

import numpy as np

from skdnn._engine.kernels.contracts cimport PRODUCT_SCRATCH
from skdnn._engine.layers.base cimport Layer
from skdnn._engine.memory cimport shard_start

from skdnn._engine.memory import zeros


cdef enum:
    BLOCK_FLOATS = 16 * 1024


def split_into_segments(layers):
    segments = []
    previous = None
    for layer in layers:
        if (
            previous is None
            or layer.follows_barrier
            or layer.takes_whole_range != previous.takes_whole_range
            # Deeper convolutions have smaller maps and more weights, so want more rows at a time.
            or any(parameter.penalised for parameter in layer.parameters)
        ):
            segments.append([])
        segments[len(segments) - 1].append(layer)
        previous = layer
    return segments


def rows_in_block(segment, Capacity capacity):
    """Enough rows to fill the cache's share, or to be worth a pass over the weights."""
    if segment[0].takes_whole_range:
        return 0
    weights = sum([parameter.size for layer in segment for parameter in layer.parameters])
    largest = max([layer.output.size for layer in segment])
    parts = capacity.shards if capacity.training else capacity.threads
    return max(1, min(max(BLOCK_FLOATS, weights) // largest, (capacity.rows + parts - 1) // parts))


cdef class Network:
    """Layers, of which the first is a `Source`, with the memory to run them."""

    def __init__(self, layers, Capacity capacity):
        self.layers, self.capacity = tuple(layers), capacity
        self.source, self.output = layers[0], layers[len(layers) - 1].output
        self.first_learner = min(
            [number for number, layer in enumerate(layers) if layer.parameters], default=len(layers)
        )
        self.scratch = zeros(capacity.threads, PRODUCT_SCRATCH)

        table, first = [], 0
        for segment in split_into_segments(layers):
            table.append((first, first + len(segment), rows_in_block(segment, capacity)))
            first += len(segment)
        self.segments = np.array(table, dtype=np.intp)
        for first, end, block_rows in table:
            for number in range(first, end):
                self.allocate_output(number, end, block_rows)
                layers[number].attach(capacity, number, block_rows)
        self.prepares = any([layer.prepares for layer in layers])

    def allocate_output(self, number, segment_end, block_rows):
        tensor = self.layers[number].output
        if tensor.values is not None:
            return
        readers = [index for index, layer in enumerate(self.layers) if layer.input is tensor]
        training = self.capacity.training
        outlives_block = tensor is self.output or any([
            index >= segment_end or (training and self.layers[index].keeps_input)
            for index in readers
        ])
        tensor.allocate(
            self.capacity, 0 if outlives_block else block_rows,
            training and number >= self.first_learner,
        )

    cdef PyObject* layer(self, Py_ssize_t number) noexcept nogil:
        return tuple_item(<PyObject*>self.layers, number)

    cdef Block block(self, const Chunk* chunk, int thread, int shard, int end) noexcept nogil:
        """All the rows of the shards from `shard` to `end`."""
        cdef Py_ssize_t first = shard_start(chunk, shard)
        return Block(
            chunk=chunk, first=first, count=shard_start(chunk, end) - first, thread=thread,
            shard=shard, opens_pass=True, opens_shard=True, closes_shard=True,
            scratch=&self.scratch[thread, 0],
        )

    cdef void prepare(self, Team team, int thread) noexcept nogil:
        """Every thread calls this after the weights have changed."""
        cdef Py_ssize_t number
        if not self.prepares:
            return
        for number in range(self.segments[self.segments.shape[0] - 1, 1]):
            if (<Layer>self.layer(number)).prepares:
                (<Layer>self.layer(number)).prepare(thread, team.active)
        team.meet()

    cdef void run(
        self, Team team, const Chunk* chunk, int thread, int shard, int end, bint forward
    ) noexcept nogil:
        """Take the shards from `shard` to `end` forward or backward. There may be none."""
        cdef Py_ssize_t count = self.segments.shape[0], turn, segment, block_rows, shard_end
        cdef bint follows_barrier
        cdef int current
        cdef Block block
        for turn in range(count):
            segment = turn if forward else count - 1 - turn
            block_rows = self.segments[segment, 2]
            follows_barrier = (<Layer>self.layer(self.segments[segment, 0])).follows_barrier
            if follows_barrier and forward:
                team.meet()
            block = self.block(chunk, thread, shard, end)
            if block_rows == 0 and block.count > 0:
                self.run_layers(segment, &block, forward)
            for current in range(shard, end if block_rows else shard):
                block.shard, block.opens_shard = current, True
                shard_end = shard_start(chunk, current + 1)
                while block.first < shard_end:
                    block.count = min(block_rows, shard_end - block.first)
                    block.closes_shard = block.first + block.count == shard_end
                    self.run_layers(segment, &block, forward)
                    block.first += block.count
                    block.opens_pass = block.opens_shard = False
            if follows_barrier and not forward:
                team.meet()

    cdef void run_layers(self, Py_ssize_t segment, const Block* block, bint forward) noexcept nogil:
        cdef Py_ssize_t first = self.segments[segment, 0], end = self.segments[segment, 1], number
        if forward:
            for number in range(first, end):
                (<Layer>self.layer(number)).forward(block)
        else:
            for number in range(end - 1, max(first, self.first_learner) - 1, -1):
                (<Layer>self.layer(number)).backward(block)
