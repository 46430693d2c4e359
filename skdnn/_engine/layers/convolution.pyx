"""Convolution by the direct algorithm, for any kernel, strides and dilation."""

from libc.string cimport memcpy, memset

from skdnn._engine.kernels.contracts cimport Product
from skdnn._engine.layers.base cimport Layer
from skdnn._engine.layers.correlation cimport Correlation
from skdnn._engine.layers.folding cimport Folding, bias_of
from skdnn._engine.memory cimport Block, Buffer, Capacity, Parameter, Tensor

from skdnn._engine.memory import offsets, zeros


# Along one axis, tap k of output i reads input i·stride + k·dilation - margin.
cdef struct Axis:
    Py_ssize_t taps, stride, dilation, margin


cdef class Convolution(Layer):
    """If it `sums_late`, its parameters' gradients are summed over the whole chunk as they are
    applied, like a dense layer's. No shard then needs a copy of them.
    """

    cdef Parameter weights, bias
    cdef Folding folding  # or None
    cdef tuple geometry
    cdef Correlation correlation
    cdef Py_ssize_t[::1] output_rows
    cdef float[:, ::1] transposed, folded
    # With strides, most of a patch of the output's gradient would be zeros. Each tap then makes its
    # own product, and the rows are added to the pixels that the tap read.
    cdef bint by_taps
    cdef Axis down, across
    cdef Buffer tap_gradients
    cdef Py_ssize_t[::1] transposed_rows, neighbours

    def __init__(
        self, Tensor input, Tensor output, weights, bias, folding, kernel, strides, dilation,
        padding, sums_late,
    ):
        super().__init__(input, output, weights, bias)
        self.weights, self.bias, self.folding = weights, bias, folding
        self.geometry = kernel, strides, dilation, padding
        self.down = Axis(kernel[0], strides[0], dilation[0], padding[0][0])
        self.across = Axis(kernel[1], strides[1], dilation[1], padding[1][0])
        self.spares_input, self.sums_late = True, sums_late

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        passes_back = self.input.gradients is not None
        self.prepares = passes_back or self.folding is not None
        self.by_taps = passes_back and max(self.down.stride, self.across.stride) > 1
        self.correlation = Correlation(
            capacity, block_rows, self.input, self.output, *self.geometry, 1, self.runs_backward,
            passes_back and not self.by_taps,
        )
        self.output_rows = offsets((capacity.rows * self.output.pixels, self.output.stride))
        if self.folding is not None:
            self.folding.allocate(capacity)
            self.folded = zeros(self.weights.rows, self.weights.stride)
        if passes_back:
            self.transposed = zeros(self.correlation.taps * self.output.channels, self.input.stride)
        if self.by_taps:
            size = self.output.pixels * self.input.stride
            self.tap_gradients = Buffer(capacity, size, block_rows)
            self.transposed_rows = offsets((self.output.channels, self.input.stride))
            self.neighbours = offsets((self.output.stride, 1))

    cdef void prepare(self, int thread, int n_threads) noexcept nogil:
        cdef Py_ssize_t taps = self.correlation.taps, tap
        if self.folding is not None:
            self.fold(thread, n_threads)
            return
        for tap in range(taps * thread // n_threads, taps * (thread + 1) // n_threads):
            self.correlation.transpose_tap(tap, &self.weights.values[0], &self.transposed[0, 0])

    cdef void fold(self, int thread, int n_threads) noexcept nogil:
        cdef Py_ssize_t rows = self.weights.rows, stride = self.weights.stride, row
        self.folding.settle(thread)
        for row in range(rows * thread // n_threads, rows * (thread + 1) // n_threads):
            memcpy(&self.folded[row, 0], &self.weights.values[row * stride], stride * sizeof(float))
            self.folding.scale(thread, &self.folded[row, 0], 1)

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
            block, 0, &self.weights.values[0] if self.folding is None else &self.folded[0, 0],
            bias_of(self.bias, self.folding, block.thread), self.output.values.of(block),
        )

    cdef void backward(self, const Block* block) noexcept nogil:
        if not self.sums_late:
            self.add_to_partials(block)
        if self.by_taps:
            self.pass_back_by_taps(block)
        elif self.input.gradients is not None:
            self.pass_back_by_patches(block)

    cdef void add_to_partials(self, const Block* block) noexcept nogil:
        cdef const float* dy = self.output.gradients.of(block)
        cdef Py_ssize_t pixels = block.count * self.output.pixels, stride = self.output.stride
        if self.bias.rate_factor:
            self.kernels.add_column_sums(self.bias.partial(block), dy, pixels, stride)
        self.correlation.add_weight_gradient(
            block, 0, dy, &self.output_rows[0], self.weights.partial(block)
        )

    cdef void gradient(
        self, const Block* block, Parameter parameter, Py_ssize_t first, Py_ssize_t count,
        float* out,
    ) noexcept nogil:
        if not self.sums_late:
            Layer.gradient(self, block, parameter, first, count, out)
            return
        cdef const float* dy = self.output.gradients.of(block)
        cdef Py_ssize_t pixels = block.count * self.output.pixels
        memset(out, 0, count * parameter.stride * sizeof(float))
        if parameter is self.bias:
            self.kernels.add_column_sums(out, dy, pixels, parameter.stride)
        else:
            self.correlation.add_gradient_rows(block, dy, &self.output_rows[0], first, count, out)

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
        cdef Py_ssize_t pixels = self.output.pixels, stride = self.input.stride, tap, row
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
                self.add_tap(tap, product.c + row * pixels * stride, dx + row * self.input.size)

    cdef void add_tap(self, Py_ssize_t tap, const float* shares, float* dx) noexcept nogil:
        """`shares` has a row for each output pixel of one sample."""
        cdef Py_ssize_t top = tap // self.across.taps * self.down.dilation - self.down.margin
        cdef Py_ssize_t left = tap % self.across.taps * self.across.dilation - self.across.margin
        cdef Py_ssize_t width = self.input.width, stride = self.input.stride, line, column, y, x
        for line in range(self.output.height):
            for column in range(self.output.width):
                y, x = top + line * self.down.stride, left + column * self.across.stride
                if 0 <= y < self.input.height and 0 <= x < width:
                    self.kernels.add_scaled(dx + (y * width + x) * stride, shares, 1, stride)
                shares += stride
