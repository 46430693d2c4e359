"""Lays a sample's pixels end to end, without their padding."""

from skdnn._engine.layers.base cimport Layer
from skdnn._engine.memory cimport Block, copy_pixels


cdef class Flatten(Layer):
    cdef void forward(self, const Block* block) noexcept nogil:
        cdef Py_ssize_t channels = self.input.channels, row
        for row in range(block.count):
            copy_pixels(
                self.output.values.of(block) + row * self.output.size, channels,
                self.input.values.of(block) + row * self.input.size, self.input.stride,
                self.input.pixels, channels,
            )

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef Py_ssize_t channels = self.input.channels, row
        for row in range(block.count):
            copy_pixels(
                self.input.gradients.of(block) + row * self.input.size, self.input.stride,
                self.output.gradients.of(block) + row * self.output.size, channels,
                self.input.pixels, channels,
            )
