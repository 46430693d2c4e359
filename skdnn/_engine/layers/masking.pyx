"""Hides the padding of signals that are shorter than the network's input."""

import numpy as np

from libc.math cimport isnan

from skdnn._engine.layers.base cimport Layer
from skdnn._engine.memory cimport Block, Capacity, Tensor


cdef class Lengths(Layer):
    """Notes where the NaN that pads each signal begins, and repeats its last position there."""

    def __init__(self, Tensor tensor):
        super().__init__(tensor, tensor)

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        self.lengths = np.ones(capacity.rows, dtype=np.intp)

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef float* x = self.input.values.of(block)
        cdef Py_ssize_t stride = self.input.stride, row, length, i
        for row in range(block.first, block.first + block.count):
            length = self.input.width
            while length > 1 and isnan(x[(length - 1) * stride]):
                length -= 1
            self.lengths[row] = length
            for i in range(length * stride, self.input.size):
                x[i] = x[i - stride]
            x += self.input.size


cdef class Mask(Layer):
    """Copies each signal as far as its end, and fills the rest with `value`.

    A sample of length n ends here at `table[n]`, which is from one to the width. Under `keeps_mean`
    the copy is scaled so that its mean over the whole width is the signal's own.
    """

    cdef Lengths source
    cdef const Py_ssize_t[::1] table
    cdef float value
    cdef bint keeps_mean

    def __init__(self, Tensor input, Tensor output, Lengths lengths, table, value, keeps_mean):
        super().__init__(input, output)
        self.source, self.table, self.value, self.keeps_mean = lengths, table, value, keeps_mean

    cdef void forward(self, const Block* block) noexcept nogil:
        self.copy(block, self.input.values.of(block), self.value, self.output.values.of(block))

    cdef void backward(self, const Block* block) noexcept nogil:
        self.copy(block, self.output.gradients.of(block), 0, self.input.gradients.of(block))

    cdef void copy(self, const Block* block, const float* x, float value, float* y) noexcept nogil:
        cdef Py_ssize_t size = self.input.size, stride = self.input.stride, row, end, i, channel
        cdef float factor
        for row in range(block.first, block.first + block.count):
            end = self.table[self.source.lengths[row]] * stride
            factor = <float>size / end if self.keeps_mean else 1
            for i in range(end):
                y[i] = factor * x[i]
            for i from end <= i < size by stride:
                for channel in range(stride):
                    y[i + channel] = value if channel < self.input.channels else 0
            x += size
            y += size
