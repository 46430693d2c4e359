"""Convolution by the direct algorithm, for any kernel, strides and dilation."""

import numpy as np

from libc.string cimport memcpy, memset

from skdnn._engine.kernels.contracts cimport Product
from skdnn._engine.layers.base cimport Layer
from skdnn._engine.layers.correlation cimport Correlation
from skdnn._engine.memory cimport Block, Buffer, Capacity, Parameter, Tensor

from skdnn._engine.memory import offsets, zeros


cdef class Convolution(Layer):
    cdef Parameter weights, bias
    cdef tuple geometry
    cdef Correlation correlation
    cdef Py_ssize_t[::1] output_rows
    cdef float[:, ::1] transposed
    # With strides, most of a patch of `spread` is zeros. Each tap then makes its own product, and
    # the rows are added to the pixels that the tap read.
    cdef bint by_taps
    cdef Buffer tap_gradients
    cdef Py_ssize_t[:, ::1] tap_pixels  # [tap][output pixel]: offsets in the input, or -1
    cdef Py_ssize_t[::1] transposed_rows, neighbours

    def __init__(
        self, Tensor input, Tensor output, weights, bias, kernel, strides, dilation, padding
    ):
        super().__init__(input, output, weights, bias)
        self.weights, self.bias = weights, bias
        self.geometry = kernel, strides, dilation, padding
        self.spares_input = True

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        self.prepares = self.input.gradients is not None
        self.by_taps = self.prepares and self.geometry[1] != (1, 1)
        self.correlation = Correlation(
            capacity, block_rows, self.input, self.output, *self.geometry, 1, self.runs_backward,
            self.prepares and not self.by_taps,
        )
        self.output_rows = offsets((block_rows * self.output.pixels, self.output.stride))
        if self.prepares:
            self.transposed = zeros(self.correlation.taps * self.output.channels, self.input.stride)
        if self.by_taps:
            size = self.output.pixels * self.input.stride
            self.tap_gradients = Buffer(capacity, size, block_rows)
            self.tap_pixels = self.locate_taps()
            self.transposed_rows = offsets((self.output.channels, self.input.stride))
            self.neighbours = offsets((self.output.stride, 1))

    cdef locate_taps(self):
        kernel, strides, dilation, ((top, _), (left, _)) = self.geometry
        down, across, y, x = np.ogrid[
            :kernel[0], :kernel[1], :self.output.height, :self.output.width
        ]
        y = y * strides[0] + down * dilation[0] - top
        x = x * strides[1] + across * dilation[1] - left
        inside = (0 <= y) & (y < self.input.height) & (0 <= x) & (x < self.input.width)
        places = np.where(inside, (y * self.input.width + x) * self.input.stride, -1)
        return places.reshape(-1, self.output.pixels)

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
        cdef Py_ssize_t pixels = block.count * self.output.pixels, stride = self.output.stride
        if self.bias.rate_factor:
            self.kernels.add_column_sums(self.bias.partial(block), dy, pixels, stride)
        self.correlation.add_weight_gradient(
            block, 0, dy, &self.output_rows[0], self.weights.partial(block)
        )
        if self.by_taps:
            self.pass_back_by_taps(block)
        elif self.input.gradients is not None:
            self.pass_back_by_patches(block)

    cdef void pass_back_by_patches(self, const Block* block) noexcept nogil:
        cdef const float* dy = self.output.gradients.of(block)
        cdef float* spread = self.correlation.spread.of(block)
        cdef Py_ssize_t stride = self.output.stride, i
        for i in range(block.count * self.output.pixels):
            memcpy(
                spread + self.correlation.spread_pixels[i], dy + i * stride, stride * sizeof(float)
            )
        self.correlation.input_gradient(
            block, 0, &self.transposed[0, 0], self.input.gradients.of(block)
        )

    cdef void pass_back_by_taps(self, const Block* block) noexcept nogil:
        cdef float* dx = self.input.gradients.of(block)
        cdef Py_ssize_t pixels = self.output.pixels, stride = self.input.stride, tap, row, pixel
        cdef Product product = Product(
            rows=block.count * pixels, columns=self.input.channels, depth=self.output.channels,
            a=self.output.gradients.of(block), a_rows=&self.output_rows[0],
            a_steps=&self.neighbours[0], b=NULL, b_steps=&self.transposed_rows[0], b_stride=0,
            c=self.tap_gradients.of(block), c_stride=stride,
            accumulate=False, bias=NULL, rectify=False, gate=NULL,
            bfloat16=False, a_transposed=False, may_skip=True, scratch=block.scratch,
        )
        memset(dx, 0, block.count * self.input.size * sizeof(float))
        for tap in range(self.correlation.taps):
            product.b = &self.transposed[tap * self.output.channels, 0]
            self.kernels.multiply(&product)
            for row in range(block.count):
                for pixel in range(pixels):
                    if self.tap_pixels[tap, pixel] >= 0:
                        self.kernels.add_scaled(
                            dx + row * self.input.size + self.tap_pixels[tap, pixel],
                            product.c + (row * pixels + pixel) * stride, 1, stride,
                        )
