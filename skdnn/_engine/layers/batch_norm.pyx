"""Batch normalisation (Ioffe and Szegedy 2015), with weighted statistics.

It is two layers with a barrier between them. Going forward, `BatchStatistics` sums its rows and
`BatchNorm` normalises. Going back, `BatchNorm` treats the statistics as constants, and
`BatchStatistics` adds the gradient that flows through them. By itself, `BatchNorm` uses the running
statistics, in training too. It can end in a ReLU, which then needs no pass or memory of its own.
"""

import numpy as np

from cpython.ref cimport PyObject
from libc.math cimport sqrt
from libc.string cimport memset

from skdnn._engine.kernels.contracts cimport Rescaling, WeightedRows
from skdnn._engine.layers.base cimport Layer, tuple_item
from skdnn._engine.layers.masking cimport Lengths
from skdnn._engine.memory cimport Block, Capacity, Chunk, Parameter, Tensor

from skdnn._engine.memory import zeros

# What each thread holds for each channel.
cdef enum:
    MEAN
    INVERSE_DEVIATION
    FACTOR
    FIRST_SUM
    SECOND_SUM
    N_THREAD_ROWS


cdef class Tally:
    """What one part of a batch adds up, shard by shard."""

    cdef double[:, :, ::1] moments  # [shard][Σ w·x, Σ w·x²][stride]
    cdef double[::1] weights
    cdef Parameter scales, offsets  # for their partial gradients


def share_statistics(networks):
    """Let the networks of a trainer's parts, in its order, normalise by the whole batch."""
    cdef BatchNorm norm
    for norms in zip(*[[x for x in n.layers if isinstance(x, BatchNorm)] for n in networks]):
        tallies = tuple([norm.tally for norm in norms])
        for part, norm in enumerate(norms):
            norm.tallies, norm.part, norm.n_parts = tallies, part, len(norms)


cdef class BatchNorm(Layer):
    cdef Parameter scales, offsets, means, variances
    cdef double epsilon
    cdef float[:, :, ::1] state  # [thread][N_THREAD_ROWS][stride]
    cdef Tally tally
    cdef tuple tallies  # of all the parts
    cdef Py_ssize_t part, n_parts

    def __init__(
        self, Tensor input, Tensor output, scales, offsets, means, variances, epsilon, rectifies
    ):
        super().__init__(input, output, scales, offsets)
        self.scales, self.offsets, self.means, self.variances = scales, offsets, means, variances
        self.epsilon, self.ends_in_relu = epsilon, rectifies
        self.keeps_input = True

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        stride = self.input.stride
        self.state = zeros(capacity.threads * N_THREAD_ROWS, stride).reshape(
            capacity.threads, N_THREAD_ROWS, stride
        )
        self.tally = Tally()
        self.tally.moments = np.zeros((capacity.shards, 2, stride))
        self.tally.weights = np.zeros(capacity.shards)
        self.tally.scales, self.tally.offsets = self.scales, self.offsets
        self.tallies, self.n_parts = (self.tally,), 1

    cdef inline float* row(self, const Block* block, int name) noexcept nogil:
        return &self.state[block.thread, name, 0]

    cdef inline WeightedRows rows(self, const Block* block, bint weighted) noexcept nogil:
        cdef const float* weights = block.chunk.weights + block.first if weighted else NULL
        return WeightedRows(block.count, self.input.pixels, self.input.stride, weights)

    cdef inline const Chunk* chunk_of(self, const Chunk* own, Py_ssize_t part) noexcept nogil:
        return own + (part - self.part)

    cdef inline PyObject* tally_of(self, Py_ssize_t part) noexcept nogil:
        return tuple_item(<PyObject*>self.tallies, part)

    cdef inline Py_ssize_t count_rows(self, const Chunk* chunk, Py_ssize_t end) noexcept nogil:
        """Those of the parts before `end`."""
        cdef Py_ssize_t count = 0, part
        for part in range(end):
            count += self.chunk_of(chunk, part).rows
        return count

    cdef inline bint uses_batch(self, const Chunk* chunk) noexcept nogil:
        return self.follows_barrier and self.count_rows(chunk, self.n_parts) * self.input.pixels > 1

    cdef inline double total_weight(self, const Chunk* chunk) noexcept nogil:
        cdef double total = 1e-300  # weights may have underflowed to zero
        cdef Py_ssize_t part, shard
        for part in range(self.n_parts):
            for shard in range(self.chunk_of(chunk, part).n_shards):
                total += (<Tally>self.tally_of(part)).weights[shard]
        return total

    cdef void settle_statistics(self, const Block* block) noexcept nogil:
        cdef bint uses_batch = self.uses_batch(block.chunk)
        cdef double share = 1 / self.total_weight(block.chunk) if uses_batch else 0
        # The first steps are averaged evenly, so that a short fit forgets the initial values.
        cdef double momentum = max(0.1, 1.0 / (block.chunk.step + 1))
        cdef double mean, variance, inverse_deviation
        cdef bint leads = block.shard == 0 and self.count_rows(block.chunk, self.part) == 0
        cdef Py_ssize_t channel, part, shard
        for channel in range(self.input.channels):
            if uses_batch:
                mean = variance = 0
                for part in range(self.n_parts):
                    for shard in range(self.chunk_of(block.chunk, part).n_shards):
                        mean += (<Tally>self.tally_of(part)).moments[shard, 0, channel] * share
                        variance += (<Tally>self.tally_of(part)).moments[shard, 1, channel] * share
                variance = max(variance - mean * mean, 0)
                if leads:
                    self.means.values[channel] += momentum * (mean - self.means.values[channel])
                    self.variances.values[channel] += momentum * (
                        variance - self.variances.values[channel]
                    )
            else:
                mean, variance = self.means.values[channel], self.variances.values[channel]
            inverse_deviation = 1 / sqrt(variance + self.epsilon)
            self.row(block, MEAN)[channel] = mean
            self.row(block, INVERSE_DEVIATION)[channel] = inverse_deviation
            self.row(block, FACTOR)[channel] = inverse_deviation * self.scales.values[channel]

    cdef inline Rescaling rescaling(self, const Block* block) noexcept nogil:
        return Rescaling(
            self.row(block, MEAN), self.row(block, FACTOR), &self.offsets.values[0],
            self.ends_in_relu,
        )

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef WeightedRows rows = self.rows(block, False)
        cdef Rescaling rescaling = self.rescaling(block)
        if block.opens_pass:
            self.settle_statistics(block)
        self.kernels.rescale_columns(
            &rows, &rescaling, self.input.values.of(block), self.output.values.of(block), False
        )

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef WeightedRows rows = self.rows(block, False)
        cdef Rescaling rescaling = self.rescaling(block)
        cdef float* scale_gradients = self.scales.partial(block)
        self.kernels.rescale_backward(
            &rows, &rescaling, self.input.values.of(block), self.output.gradients.of(block),
            self.input.gradients.of(block), self.offsets.partial(block), scale_gradients,
        )
        if block.closes_shard:
            self.kernels.multiply_each(
                scale_gradients, self.row(block, INVERSE_DEVIATION), rows.stride
            )


cdef class BatchStatistics(Layer):
    """Given `lengths`, a signal of length n ends here at `ends[n]`.

    Its weight is then spread over its own positions, so that a long one counts no more than a short
    one, and its padding not at all.
    """

    cdef BatchNorm norm
    cdef Lengths lengths
    cdef const Py_ssize_t[::1] ends

    def __init__(self, BatchNorm norm, Lengths lengths=None, ends=None):
        super().__init__(norm.input, norm.input)
        self.norm, self.lengths, self.ends = norm, lengths, ends
        norm.follows_barrier = True

    cdef inline WeightedRows run_of(
        self, const Block* block, Py_ssize_t row, float* weight
    ) noexcept nogil:
        """The rows from this one that a kernel can take at once: one signal, or the whole block."""
        if self.lengths is None:
            return self.norm.rows(block, True)
        cdef Py_ssize_t end = self.ends[self.lengths.lengths[block.first + row]]
        weight[0] = block.chunk.weights[block.first + row] / end
        return WeightedRows(1, end, self.input.stride, weight)

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef WeightedRows rows
        cdef Py_ssize_t row = 0, size = 2 * self.input.stride * sizeof(double)
        cdef float weight
        if block.opens_shard:
            memset(&self.norm.tally.moments[block.shard, 0, 0], 0, size)
            self.norm.tally.weights[block.shard] = 0
        while row < block.count:
            rows = self.run_of(block, row, &weight)
            self.add_moments(block, &rows, self.input.values.of(block) + row * self.input.size)
            row += rows.count

    cdef inline void add_moments(
        self, const Block* block, const WeightedRows* rows, const float* x
    ) noexcept nogil:
        cdef float* sums = self.norm.row(block, FIRST_SUM)
        cdef float* squares = self.norm.row(block, SECOND_SUM)
        cdef double* moments = &self.norm.tally.moments[block.shard, 0, 0]
        cdef double weight = 0, origin
        cdef Py_ssize_t i
        for i in range(rows.count):
            weight += <double>rows.weights[i] * rows.pixels
        self.norm.tally.weights[block.shard] += weight

        # Sums about the first pixel keep their digits in float32, however large the mean.
        memset(sums, 0, 2 * rows.stride * sizeof(float))
        self.kernels.add_moments(rows, x, x, sums, squares)
        for i in range(self.input.channels):
            origin = x[i]
            moments[i] += sums[i] + weight * origin
            moments[rows.stride + i] += squares[i] + origin * (2.0 * sums[i] + weight * origin)

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef float* offset = self.norm.row(block, FIRST_SUM)
        cdef float* slope = self.norm.row(block, SECOND_SUM)
        cdef Rescaling rescaling = Rescaling(self.norm.row(block, MEAN), slope, offset, False)
        cdef WeightedRows rows
        cdef Py_ssize_t row = 0
        cdef float weight
        if not self.norm.uses_batch(block.chunk):
            return
        if block.opens_pass:
            self.settle_pull(block, offset, slope)
        while row < block.count:
            rows = self.run_of(block, row, &weight)
            self.kernels.rescale_columns(
                &rows, &rescaling, self.input.values.of(block) + row * self.input.size,
                self.input.gradients.of(block) + row * self.input.size, True,
            )
            row += rows.count

    cdef void settle_pull(self, const Block* block, float* offset, float* slope) noexcept nogil:
        """What flows back through the mean, and through the variance for each unit from it."""
        cdef double pull = -1 / self.norm.total_weight(block.chunk)
        cdef Py_ssize_t stride = self.input.stride, part, shard, i
        cdef PyObject* tally
        memset(offset, 0, 2 * stride * sizeof(float))
        for part in range(self.norm.n_parts):
            tally = self.norm.tally_of(part)
            for shard in range(self.norm.chunk_of(block.chunk, part).n_shards):
                self.kernels.add_scaled(
                    offset, &(<Tally>tally).offsets.partials[shard, 0], 1, stride
                )
                self.kernels.add_scaled(slope, &(<Tally>tally).scales.partials[shard, 0], 1, stride)
        for i in range(self.input.channels):
            offset[i] *= pull * self.norm.row(block, FACTOR)[i]
            slope[i] *= (
                pull * self.norm.row(block, FACTOR)[i] * self.norm.row(block, INVERSE_DEVIATION)[i]
            )
