"""Lays a sample's pixels end to end, without their padding."""

from libc.string cimport memcpy

from skdnn._engine.layers.base cimport Layer
from skdnn._engine.memory cimport Block


cdef class Flatten(Layer):
    cdef void forward(self, const Block* block) noexcept nogil:
        cdef Py_ssize_t row
        for row in range(block.count):
            self.copy_pixels(
                self.output.values.of(block) + row * self.output.size, self.input.channels,
                self.input.values.of(block) + row * self.input.size, self.input.stride,
            )

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef Py_ssize_t row
        for row in range(block.count):
            self.copy_pixels(
                self.input.gradients.of(block) + row * self.input.size, self.input.stride,
                self.output.gradients.of(block) + row * self.output.size, self.input.channels,
            )

    cdef inline void copy_pixels(
        self, float* target, Py_ssize_t target_step, const float* source, Py_ssize_t source_step
    ) noexcept nogil:
        cdef Py_ssize_t pixel, pixel_bytes = self.input.channels * sizeof(float)
        if target_step == source_step:
            memcpy(target, source, self.input.pixels * pixel_bytes)
            return
        for pixel in range(self.input.pixels):
            memcpy(target + pixel * target_step, source + pixel * source_step, pixel_bytes)
