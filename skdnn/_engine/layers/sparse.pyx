"""The layers that read sparse rows."""

import numpy as np

from libc.math cimport isfinite
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from skdnn._engine.layers.base cimport Source
from skdnn._engine.memory cimport Block, Parameter, Tensor


cdef class SparseSource(Source):
    """X is a scaled float32 CSR matrix, whose column indices are valid and sorted."""

    cdef Py_ssize_t width
    cdef const float[::1] values
    cdef const int64_t[::1] columns, row_starts

    def bind(self, X):
        self.values = self.columns = self.row_starts = None
        self.n_samples = 0
        if X is None:
            return
        if X.shape[1] != self.width:
            raise ValueError(f"A sample has {X.shape[1]} values, not {self.width}.")
        self.values = X.data
        self.columns = np.asarray(X.indices, dtype=np.int64)
        self.row_starts = np.asarray(X.indptr, dtype=np.int64)
        self.n_samples = X.shape[0]

    cdef inline float value(self, const Block* block, Py_ssize_t entry) noexcept nogil:
        if not isfinite(self.values[entry]):  # a bounded activation would hide it
            self.saw_non_finite[block.thread] = True
        return self.values[entry]


cdef class SparseReader(SparseSource):
    """Makes a block of rows dense, for layers that cannot read them as they are."""

    def __init__(self, Tensor output):
        super().__init__(None, output)
        self.width = output.channels

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef float* y = self.output.values.of(block)
        cdef Py_ssize_t row, sample, entry
        memset(y, 0, block.count * self.output.size * sizeof(float))
        for row in range(block.first, block.first + block.count):
            sample = block.chunk.samples[row]
            for entry in range(self.row_starts[sample], self.row_starts[sample + 1]):
                y[self.columns[entry]] = self.value(block, entry)
            y += self.output.size


cdef class SparseDense(SparseSource):
    """A dense layer that reads the entries directly."""

    cdef Parameter weights, bias

    def __init__(self, Tensor output, weights, bias):
        super().__init__(None, output, weights, bias)
        self.weights, self.bias, self.width = weights, bias, weights.rows
        self.takes_whole_range = self.sums_late = True

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef float* y = self.output.values.of(block)
        cdef Py_ssize_t stride = self.output.stride, row, sample, entry
        for row in range(block.first, block.first + block.count):
            sample = block.chunk.samples[row]
            memcpy(y, &self.bias.values[0], stride * sizeof(float))
            for entry in range(self.row_starts[sample], self.row_starts[sample + 1]):
                self.kernels.add_scaled(
                    y, &self.weights.values[self.columns[entry] * stride],
                    self.value(block, entry), stride,
                )
            y += stride

    cdef void gradient(
        self, const Block* block, Parameter parameter, Py_ssize_t first, Py_ssize_t count,
        float* out,
    ) noexcept nogil:
        cdef const float* dy = self.output.gradients.of(block)
        cdef Py_ssize_t stride = self.output.stride, row, sample, entry
        memset(out, 0, count * stride * sizeof(float))
        if parameter is self.bias:
            self.kernels.add_column_sums(out, dy, block.count, stride)
            return
        for row in range(block.count):
            sample = block.chunk.samples[row]
            entry = self.first_entry_from(sample, first)
            while entry < self.row_starts[sample + 1] and self.columns[entry] < first + count:
                self.kernels.add_scaled(
                    out + (self.columns[entry] - first) * stride, dy + row * stride,
                    self.values[entry], stride,
                )
                entry += 1

    cdef inline Py_ssize_t first_entry_from(
        self, Py_ssize_t sample, Py_ssize_t column
    ) noexcept nogil:
        cdef Py_ssize_t low = self.row_starts[sample], high = self.row_starts[sample + 1], middle
        while low < high:
            middle = (low + high) // 2
            if self.columns[middle] < column:
                low = middle + 1
            else:
                high = middle
        return low
