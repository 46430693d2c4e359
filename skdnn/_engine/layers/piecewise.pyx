"""Learned piecewise-linear features for each numeric column (Gorishniy et al. 2022)."""

import numpy as np

from libc.string cimport memcpy, memset

from skdnn._engine.kernels.contracts cimport PIECEWISE_FEATURES, Bins
from skdnn._engine.layers.base cimport Layer
from skdnn._engine.memory cimport Block, Buffer, Capacity, Parameter, Tensor

from skdnn._engine.memory import zeros


def padded(matrix, stride):
    result = zeros(len(matrix), stride)
    result[:, :matrix.shape[1]] = matrix
    return result


cdef class PiecewiseEmbedding(Layer):
    """Passes its input on, and appends the chosen columns' features as [column][feature].

    `starts` and `inverse_widths` are [bin][column]. It is the first layer to learn, so its input
    needs no gradient.
    """

    cdef Parameter increments
    cdef const Py_ssize_t[::1] columns
    cdef Bins bins
    cdef float[:, ::1] starts, inverse_widths, origins, knots
    cdef float[:, ::1] knot_gradients  # for each thread
    cdef Buffer positions

    def __init__(self, Tensor input, Tensor output, increments, columns, starts, inverse_widths):
        super().__init__(input, output, increments)
        self.increments, self.columns = increments, columns
        self.prepares = self.spares_input = True
        stride, feature_stride = input.stride, increments.stride
        origins = np.repeat(np.clip(-starts * inverse_widths, 0, 1), PIECEWISE_FEATURES, axis=1)
        self.starts, self.inverse_widths = padded(starts, stride), padded(inverse_widths, stride)
        self.origins = padded(origins, feature_stride)
        self.knots = zeros(len(starts) + 1, feature_stride)
        self.bins = Bins(
            n_bins=len(starts), n_columns=len(columns), stride=stride,
            feature_stride=feature_stride, starts=&self.starts[0, 0],
            inverse_widths=&self.inverse_widths[0, 0], origins=&self.origins[0, 0],
        )

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        self.positions = Buffer(capacity, self.bins.stride, 0 if self.training else block_rows)
        if self.training:
            self.knot_gradients = zeros(capacity.threads, self.knots.size)

    cdef void prepare(self, int thread, int n_threads) noexcept nogil:
        if thread == self.number % n_threads:
            self.kernels.sum_increments(&self.bins, &self.increments.values[0], &self.knots[0, 0])

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef const float* x = self.input.values.of(block)
        cdef float* y = self.output.values.of(block)
        cdef float* positions = self.positions.of(block)
        cdef Py_ssize_t row, i, _
        for row in range(block.count):
            for i in range(self.bins.n_columns):
                positions[row * self.bins.stride + i] = x[row * self.input.stride + self.columns[i]]
        self.kernels.locate_in_bins(&self.bins, positions, block.count)
        for _ in range(block.count):
            memcpy(y, x, self.input.channels * sizeof(float))
            self.kernels.interpolate(
                &self.bins, positions, &self.knots[0, 0], y + self.input.channels
            )
            x += self.input.stride
            y += self.output.stride
            positions += self.bins.stride

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef const float* dy = self.output.gradients.of(block) + self.input.channels
        cdef const float* positions = self.positions.of(block)
        cdef float* knot_gradients = &self.knot_gradients[block.thread, 0]
        cdef Py_ssize_t row
        if block.opens_shard:
            memset(knot_gradients, 0, self.knot_gradients.shape[1] * sizeof(float))
        for row in range(block.count):
            self.kernels.spread_to_knots(
                &self.bins, positions + row * self.bins.stride, dy + row * self.output.stride,
                knot_gradients,
            )
        if block.closes_shard:
            self.kernels.spread_to_increments(
                &self.bins, knot_gradients, &self.increments.partials[block.shard, 0]
            )
