"""Convolution by the direct algorithm, for any kernel, strides and dilation."""

from libc.string cimport memcpy

from skdnn._engine.layers.base cimport Layer
from skdnn._engine.layers.correlation cimport Correlation
from skdnn._engine.memory cimport Block, Capacity, Parameter, Tensor

from skdnn._engine.memory import offsets, zeros


cdef class Convolution(Layer):
    cdef Parameter weights, bias
    cdef tuple geometry
    cdef Correlation correlation
    cdef Py_ssize_t[::1] output_rows
    cdef float[:, ::1] transposed

    def __init__(
        self, Tensor input, Tensor output, weights, bias, kernel, strides, dilation, padding
    ):
        super().__init__(input, output, weights, bias)
        self.weights, self.bias = weights, bias
        self.geometry = kernel, strides, dilation, padding
        self.spares_input = True

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        self.prepares = self.input.gradients is not None
        self.correlation = Correlation(
            capacity, block_rows, self.input, self.output, *self.geometry, 1, self.runs_backward,
            self.prepares,
        )
        self.output_rows = offsets((block_rows * self.output.pixels, self.output.stride))
        if self.prepares:
            self.transposed = zeros(self.correlation.taps * self.output.channels, self.input.stride)

    cdef void prepare(self, int thread, int n_threads) noexcept nogil:
        cdef Py_ssize_t taps = self.correlation.taps, tap
        for tap in range(taps * thread // n_threads, taps * (thread + 1) // n_threads):
            self.correlation.transpose_tap(tap, &self.weights.values[0], &self.transposed[0, 0])

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef const float* x = self.input.values.of(block)
        cdef float* bordered = self.correlation.bordered.of(block)
        cdef Py_ssize_t line_size = self.input.width * self.input.stride, line, _
        for _ in range(block.count):
            for line in range(self.input.height):
                memcpy(
                    bordered + self.correlation.bordered_corner
                    + line * self.correlation.bordered_line,
                    x, line_size * sizeof(float),
                )
                x += line_size
            bordered += self.correlation.bordered_plane
        self.correlation.forward(
            block, 0, &self.weights.values[0], &self.bias.values[0], self.output.values.of(block)
        )

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef const float* dy = self.output.gradients.of(block)
        cdef Py_ssize_t pixels = block.count * self.output.pixels, stride = self.output.stride, i
        if self.bias.rate_factor:
            self.kernels.add_column_sums(self.bias.partial(block), dy, pixels, stride)
        self.correlation.add_weight_gradient(
            block, 0, dy, &self.output_rows[0], self.weights.partial(block)
        )
        if self.input.gradients is None:
            return
        cdef float* spread = self.correlation.spread.of(block)
        for i in range(pixels):
            memcpy(
                spread + self.correlation.spread_pixels[i], dy + i * stride, stride * sizeof(float)
            )
        self.correlation.input_gradient(
            block, 0, &self.transposed[0, 0], self.input.gradients.of(block)
        )
