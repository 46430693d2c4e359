"""Batch normalisation (Ioffe and Szegedy 2015), with weighted statistics.

It is two layers with a barrier between them. Going forward, `BatchStatistics` sums its rows and
`BatchNorm` normalises. Going back, `BatchNorm` treats the statistics as constants, and
`BatchStatistics` adds the gradient that flows through them. By itself, `BatchNorm` uses the running
statistics, in training too. It can end in a ReLU, which then needs no pass or memory of its own.
"""

import numpy as np

from libc.math cimport sqrt
from libc.string cimport memset

from skdnn._engine.kernels.contracts cimport Rescaling, WeightedRows
from skdnn._engine.layers.base cimport Layer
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


cdef class BatchNorm(Layer):
    cdef Parameter scales, offsets, means, variances
    cdef double epsilon
    cdef float[:, :, ::1] state  # [thread][N_THREAD_ROWS][stride]
    cdef double[:, :, ::1] moments  # [shard][Σ w·x, Σ w·x²][stride]
    cdef double[::1] shard_weights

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
        self.moments = np.zeros((capacity.shards, 2, stride))
        self.shard_weights = np.zeros(capacity.shards)

    cdef inline float* row(self, const Block* block, int name) noexcept nogil:
        return &self.state[block.thread, name, 0]

    cdef inline WeightedRows rows(self, const Block* block, bint weighted) noexcept nogil:
        cdef const float* weights = block.chunk.weights + block.first if weighted else NULL
        return WeightedRows(block.count, self.input.pixels, self.input.stride, weights)

    cdef inline bint uses_batch(self, const Chunk* chunk) noexcept nogil:
        return self.follows_barrier and chunk.rows * self.input.pixels > 1

    cdef inline double total_weight(self, const Chunk* chunk) noexcept nogil:
        cdef double total = 1e-300  # weights may have underflowed to zero
        cdef int shard
        for shard in range(chunk.n_shards):
            total += self.shard_weights[shard]
        return total

    cdef void settle_statistics(self, const Block* block) noexcept nogil:
        cdef bint uses_batch = self.uses_batch(block.chunk)
        cdef double share = 1 / self.total_weight(block.chunk) if uses_batch else 0
        # The first steps are averaged evenly, so that a short fit forgets the initial values.
        cdef double momentum = max(0.1, 1.0 / (block.chunk.step + 1))
        cdef double mean, variance, inverse_deviation
        cdef Py_ssize_t channel, shard
        for channel in range(self.input.channels):
            if uses_batch:
                mean = variance = 0
                for shard in range(block.chunk.n_shards):
                    mean += self.moments[shard, 0, channel] * share
                    variance += self.moments[shard, 1, channel] * share
                variance = max(variance - mean * mean, 0)
                if block.shard == 0:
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
    cdef BatchNorm norm

    def __init__(self, BatchNorm norm):
        super().__init__(norm.input, norm.input)
        self.norm = norm
        norm.follows_barrier = True

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef WeightedRows rows = self.norm.rows(block, True)
        cdef const float* x = self.input.values.of(block)
        cdef float* sums = self.norm.row(block, FIRST_SUM)
        cdef float* squares = self.norm.row(block, SECOND_SUM)
        cdef double* moments = &self.norm.moments[block.shard, 0, 0]
        cdef double weight = 0, origin
        cdef Py_ssize_t i
        if block.opens_shard:
            memset(moments, 0, 2 * rows.stride * sizeof(double))
            self.norm.shard_weights[block.shard] = 0
        for i in range(block.count):
            weight += <double>rows.weights[i] * rows.pixels
        self.norm.shard_weights[block.shard] += weight

        # Sums about the block's first pixel keep their digits in float32, however large the mean.
        memset(sums, 0, 2 * rows.stride * sizeof(float))
        self.kernels.add_moments(&rows, x, x, sums, squares)
        for i in range(self.input.channels):
            origin = x[i]
            moments[i] += sums[i] + weight * origin
            moments[rows.stride + i] += squares[i] + origin * (2.0 * sums[i] + weight * origin)

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef WeightedRows rows = self.norm.rows(block, True)
        cdef float* offset = self.norm.row(block, FIRST_SUM)
        cdef float* slope = self.norm.row(block, SECOND_SUM)
        cdef Rescaling rescaling = Rescaling(self.norm.row(block, MEAN), slope, offset, False)
        cdef double pull
        cdef Py_ssize_t i
        if not self.norm.uses_batch(block.chunk):
            return
        if block.opens_pass:
            self.norm.gradient(block, self.norm.offsets, 0, 1, offset)
            self.norm.gradient(block, self.norm.scales, 0, 1, slope)
            pull = -1 / self.norm.total_weight(block.chunk)
            for i in range(self.input.channels):
                offset[i] *= pull * self.norm.row(block, FACTOR)[i]
                slope[i] *= (
                    pull * self.norm.row(block, FACTOR)[i]
                    * self.norm.row(block, INVERSE_DEVIATION)[i]
                )
        self.kernels.rescale_columns(
            &rows, &rescaling, self.input.values.of(block), self.input.gradients.of(block), True
        )
