"""Shifts and mirrors each training sample at random. What a shift uncovers repeats the edge."""

from libc.stdint cimport uint64_t

from skdnn._engine.layers.base cimport Layer
from skdnn._engine.memory cimport Block, Tensor
from skdnn._engine.random cimport draw_below


cdef inline Py_ssize_t inside(Py_ssize_t index, Py_ssize_t length) noexcept nogil:
    return max(0, min(index, length - 1))


cdef class Augmentation(Layer):
    """It comes before anything that learns, so it has no backward pass."""

    cdef Py_ssize_t max_shift
    cdef bint flips

    def __init__(self, Tensor input, Tensor output, Py_ssize_t max_shift, bint flips):
        super().__init__(input, output)
        self.max_shift, self.flips = max_shift, flips

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef Py_ssize_t row, size = self.input.size
        for row in range(block.count):
            self.move(
                self.input.values.of(block) + row * size, self.output.values.of(block) + row * size,
                self.noise_key(block, row),
            )

    cdef inline void move(self, const float* x, float* y, uint64_t key) noexcept nogil:
        cdef Py_ssize_t height = self.input.height, width = self.input.width
        cdef Py_ssize_t channels = self.input.stride, line, column, channel, source
        cdef Py_ssize_t down = draw_below(key, 0, 2 * self.max_shift + 1) - self.max_shift
        cdef Py_ssize_t right = draw_below(key, 1, 2 * self.max_shift + 1) - self.max_shift
        cdef bint mirrored = self.flips and draw_below(key, 2, 2)
        for line in range(height):
            for column in range(width):
                source = inside(line - down, height) * width + inside(
                    (width - 1 - column if mirrored else column) - right, width
                )
                for channel in range(channels):
                    y[channel] = x[source * channels + channel]
                y += channels
