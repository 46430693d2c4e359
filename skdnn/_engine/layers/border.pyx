"""Sets a map inside a border of one value."""

from skdnn._engine.layers.base cimport Layer
from skdnn._engine.memory cimport Block, Tensor, copy_pixels


cdef class Border(Layer):
    """The input and the output may have different strides."""

    cdef Py_ssize_t corner  # where the input's first pixel lies in the output
    cdef float value

    def __init__(self, Tensor input, Tensor output, top, left, float value):
        super().__init__(input, output)
        self.corner, self.value = (top * output.width + left) * output.stride, value

    cdef inline Py_ssize_t line_start(self, Py_ssize_t line) noexcept nogil:
        """Of a line of the block's input, in the block's output."""
        cdef Py_ssize_t row = line // self.input.height, y = line % self.input.height
        return row * self.output.size + self.corner + y * self.output.width * self.output.stride

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef const float* x = self.input.values.of(block)
        cdef float* y = self.output.values.of(block)
        cdef Py_ssize_t width = self.input.width, line, pixel, channel
        for pixel in range(block.count * self.output.pixels):
            for channel in range(self.output.channels):
                y[pixel * self.output.stride + channel] = self.value
        for line in range(block.count * self.input.height):
            copy_pixels(
                y + self.line_start(line), self.output.stride,
                x + line * width * self.input.stride, self.input.stride, width, self.input.channels,
            )

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef const float* dy = self.output.gradients.of(block)
        cdef float* dx = self.input.gradients.of(block)
        cdef Py_ssize_t width = self.input.width, line
        for line in range(block.count * self.input.height):
            copy_pixels(
                dx + line * width * self.input.stride, self.input.stride,
                dy + self.line_start(line), self.output.stride, width, self.input.channels,
            )
