"""Each output is the largest of some neighbouring inputs (Goodfellow et al. 2013)."""

from skdnn._engine.layers.base cimport Layer
from skdnn._engine.memory cimport Block, Tensor


cdef class Maxout(Layer):
    cdef Py_ssize_t pieces

    def __init__(self, Tensor input, Tensor output):
        super().__init__(input, output)
        self.pieces = input.channels // output.channels
        self.keeps_input = True

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef const float* x = self.input.values.of(block)
        cdef float* y = self.output.values.of(block)
        cdef Py_ssize_t i
        for i in range(block.count * self.input.pixels):
            self.kernels.maxout_forward(
                x + i * self.input.stride, y + i * self.output.stride, self.output.channels,
                self.pieces,
            )

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef const float* x = self.input.values.of(block)
        cdef const float* dy = self.output.gradients.of(block)
        cdef float* dx = self.input.gradients.of(block)
        cdef Py_ssize_t i
        for i in range(block.count * self.input.pixels):
            self.kernels.maxout_backward(
                x + i * self.input.stride, dy + i * self.output.stride, dx + i * self.input.stride,
                self.output.channels, self.pieces,
            )
