"""The three products of a convolution. Offset tables walk the taps, so no patch is copied."""

from skdnn._engine.kernels.contracts cimport THIN_FOR_BFLOAT16
from skdnn._engine.memory cimport Capacity, Tensor

from skdnn._engine.memory import offsets


cdef class Correlation:
    """Slides a kernel over `planes` separate images of each sample.

    Weights are [tap][input channel][output stride], and their transpose is
    [tap][output channel][input stride]. `padding` is ((top, bottom), (left, right)).
    """

    def __init__(
        self, Capacity capacity, Py_ssize_t block_rows, Tensor input, Tensor output, kernel,
        strides, dilation, padding, planes, keeps_input, with_spread,
    ):
        self.kernels = capacity.instruction_set.kernels
        is_thin = min(input.channels, output.channels) <= THIN_FOR_BFLOAT16
        self.bfloat16 = capacity.bfloat16 and not is_thin
        self.taps = kernel[0] * kernel[1]
        self.input_channels, self.output_channels = input.channels, output.channels
        self.input_stride, self.output_stride = input.stride, output.stride
        self.input_pixels, self.output_pixels = input.pixels, output.pixels
        (top, bottom), (left, right) = padding

        pixel = input.stride
        line = self.bordered_line = (left + input.width + right) * pixel
        self.bordered_plane = (top + input.height + bottom) * line
        self.bordered_corner = top * line + left * pixel
        self.bordered = Buffer(
            capacity, planes * self.bordered_plane, 0 if keeps_input else block_rows
        )
        self.patch_corners = offsets(
            (capacity.rows if keeps_input else block_rows, self.bordered.size),
            (output.height, strides[0] * line),
            (output.width, strides[1] * pixel),
        )
        self.patch_steps = offsets(
            (kernel[0], dilation[0] * line), (kernel[1], dilation[1] * pixel), (input.channels, 1)
        )
        self.weight_rows = offsets((self.taps * input.channels, output.stride))
        self.output_sweep = Sweep(
            capacity, block_rows, output, self.patch_corners[:block_rows * output.pixels],
            offsets((output.height, strides[0]), start=-top), input.height - 1,
            kernel[0], dilation[0], kernel[1] * input.channels,
        )
        if not with_spread:
            return

        # The input's gradient is a correlation too, whose taps walk backwards.
        reach = (kernel[0] - 1) * dilation[0], (kernel[1] - 1) * dilation[1]
        pixel = output.stride
        line = (input.width + reach[1]) * pixel
        self.spread_plane = (input.height + reach[0]) * line
        self.spread = Buffer(capacity, planes * self.spread_plane, block_rows)
        self.spread_pixels = offsets(
            (block_rows, self.spread.size), (output.height, line), (output.width, pixel),
            start=(reach[0] - top) * line + (reach[1] - left) * pixel,
        )
        self.spread_corners = offsets(
            (block_rows, self.spread.size), (input.height, line), (input.width, pixel)
        )
        self.spread_steps = offsets(
            (kernel[0], -dilation[0] * line),
            (kernel[1], -dilation[1] * pixel),
            (output.channels, 1),
            start=reach[0] * line + reach[1] * pixel,
        )
        self.transposed_rows = offsets((self.taps * output.channels, input.stride))
        last = output.height - 1  # positions count up from this line of `spread`
        self.input_sweep = Sweep(
            capacity, block_rows, input, self.spread_corners,
            offsets((input.height, -1), start=last - top), last,
            kernel[0], dilation[0], kernel[1] * output.channels,
        )

    cdef Product product(self, const Block* block) noexcept nogil:
        """The forward product, without its arrays."""
        return Product(
            rows=block.count * self.output_pixels, columns=self.output_channels,
            depth=self.taps * self.input_channels,
            a=NULL, a_rows=&self.patch_corners[0], a_steps=&self.patch_steps[0],
            b=NULL, b_steps=&self.weight_rows[0], b_stride=0, c=NULL, c_stride=self.output_stride,
            accumulate=False, bias=NULL, rectify=False, gate=NULL,
            bfloat16=self.bfloat16 and self.input_channels % 16 == 0, a_transposed=False,
            may_skip=self.input_channels % self.kernels.lanes == 0, scratch=block.scratch,
        )

    cdef void forward(
        self, const Block* block, int plane, const float* weights, const float* bias, float* y
    ) noexcept nogil:
        cdef Product product = self.product(block)
        product.a = self.bordered.of(block) + plane * self.bordered_plane
        product.b, product.bias, product.c = weights, bias, y
        self.output_sweep.multiply(&product, block)

    cdef Product gradient_product(
        self, const Block* block, int plane, const float* dy, const Py_ssize_t* dy_rows,
        float* gradient,
    ) noexcept nogil:
        cdef Product product = self.product(block)
        product.a = self.bordered.of(block) + plane * self.bordered_plane
        product.rows, product.depth = product.depth, product.rows
        product.a_rows, product.a_steps = product.a_steps, product.a_rows
        product.b, product.b_steps, product.c = dy, dy_rows, gradient
        product.a_transposed = product.accumulate = True
        product.may_skip = False
        return product

    cdef void add_weight_gradient(
        self, const Block* block, int plane, const float* dy, const Py_ssize_t* dy_rows,
        float* gradient,
    ) noexcept nogil:
        cdef Product product = self.gradient_product(block, plane, dy, dy_rows, gradient)
        self.output_sweep.add_weight_gradient(&product, block)

    cdef void add_gradient_rows(
        self, const Block* chunk, const float* dy, const Py_ssize_t* dy_rows, Py_ssize_t first,
        Py_ssize_t count, float* rows,
    ) noexcept nogil:
        """Some rows of the weights' gradient, over a whole chunk."""
        cdef Product product = self.gradient_product(chunk, 0, dy, dy_rows, rows)
        product.rows, product.a_rows = count, product.a_rows + first
        product.bfloat16 = False  # it packs whole vectors of rows, and `first` may lie inside one
        self.kernels.multiply(&product)

    cdef void transpose_tap(self, Py_ssize_t tap, const float* weights, float* out) noexcept nogil:
        self.kernels.transpose(
            weights + tap * self.input_channels * self.output_stride, self.output_stride,
            self.input_channels, self.output_channels,
            out + tap * self.output_channels * self.input_stride, self.input_stride,
        )

    cdef void input_gradient(
        self, const Block* block, int plane, const float* transposed, float* dx
    ) noexcept nogil:
        cdef Product product = self.product(block)
        product.rows, product.columns = block.count * self.input_pixels, self.input_channels
        product.depth = self.taps * self.output_channels
        product.a = self.spread.of(block) + plane * self.spread_plane
        product.a_rows, product.a_steps = &self.spread_corners[0], &self.spread_steps[0]
        product.b, product.b_steps = transposed, &self.transposed_rows[0]
        product.c, product.c_stride = dx, self.input_stride
        product.bfloat16 = self.bfloat16 and self.output_channels % 16 == 0
        product.may_skip = self.output_channels % self.kernels.lanes == 0
        self.input_sweep.multiply(&product, block)
