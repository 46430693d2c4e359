"""Takes a chunk of rows through the layers.

Layers are grouped into segments. A segment takes a few rows through all its layers while they are
in cache, and the tensors inside it hold only those rows. Segments are grouped into stages, between
which the threads must meet. A network that predicts has one stage.
"""

import numpy as np

from skdnn._engine.kernels.contracts cimport PRODUCT_SCRATCH
from skdnn._engine.layers.base cimport Layer, Source, tuple_item
from skdnn._engine.memory cimport shard_start

from skdnn._engine.memory import zeros


cdef class Network:
    """Attached layers, each after those that it reads. The last one gives the output."""

    def __init__(self, layers, segments, Capacity capacity):
        self.layers, self.capacity = tuple(layers), capacity
        self.sources = tuple([layer for layer in layers if isinstance(layer, Source)])
        self.output = layers[len(layers) - 1].output
        self.segments = np.array(segments, dtype=np.intp)
        barriers = [i for i, x in enumerate(segments) if layers[x[0]].follows_barrier]
        self.stages = np.array([0, *barriers, len(segments)], dtype=np.intp)
        self.scratch = zeros(capacity.threads, PRODUCT_SCRATCH)
        self.prepares = any([layer.prepares for layer in layers])
        cdef Layer each
        cdef Py_ssize_t fused = 0
        for each in layers:  # a seed must go on giving the noise that it gave before that fusion
            each.noise_number = each.number + fused
            fused += each.ends_in_relu

    cpdef bind(self, X):
        """Read from X from now on. None lets go of it."""
        cdef Source source
        self.n_samples = 0
        for source in self.sources:
            source.bind(X)
        self.n_samples = source.n_samples

    cdef bint found_non_finite(self) noexcept:
        cdef Source source
        for source in self.sources:
            if source.found_non_finite():
                return True
        return False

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
        self, Py_ssize_t stage, const Chunk* chunk, int thread, int shard, int end, bint forward
    ) noexcept nogil:
        """Take the shards from `shard` to `end` forward or backward. There may be none."""
        cdef Py_ssize_t first = self.stages[stage], count = self.stages[stage + 1] - first
        cdef Py_ssize_t turn, segment, block_rows, shard_end
        cdef int current
        cdef Block block
        for turn in range(count):
            segment = first + (turn if forward else count - 1 - turn)
            block_rows = self.segments[segment, 2]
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

    cdef void run_layers(self, Py_ssize_t segment, const Block* block, bint forward) noexcept nogil:
        cdef Py_ssize_t first = self.segments[segment, 0], end = self.segments[segment, 1], number
        if self.capacity.alarm.rings():
            return
        if forward:
            for number in range(first, end):
                (<Layer>self.layer(number)).forward(block)
        else:
            for number in range(end - 1, first - 1, -1):
                if (<Layer>self.layer(number)).runs_backward:
                    (<Layer>self.layer(number)).backward(block)
