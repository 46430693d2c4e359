"""Convolution by Winograd's transforms both across and down.

Each of the 36 points is then a plain product, with a row for each square of the image. Under a 3×3
kernel that is a quarter of the direct algorithm's arithmetic.
"""

from skdnn._engine.kernels.contracts cimport WINOGRAD_POINTS, Product, Squares
from skdnn._engine.layers.base cimport Layer
from skdnn._engine.layers.folding cimport Folding, bias_of
from skdnn._engine.layers.transforms cimport input_transform, output_transform, weight_transform
from skdnn._engine.memory cimport Block, Capacity, Parameter, Tensor

from skdnn._engine.memory import offsets, zeros

cdef enum:
    POINTS = WINOGRAD_POINTS * WINOGRAD_POINTS
    BAND = 16  # input channels whose weights a thread prepares at a time
    GROUP_SQUARES = 64  # fewer do not repay a pass over the weights, and more leave the cache
    # The weights' gradient is made and transformed in pieces, of whole register tiles.
    PIECE_FLOATS = 1536  # for each point
    PIECE_CHANNELS = 24


cdef Py_ssize_t spaced(Py_ssize_t size):
    """An odd number of cache lines, so that the points fall into different sets."""
    return ((size + 15) // 16 | 1) * 16


cdef class SquareWinogradConvolution(Layer):
    """For square kernels of 3 to 5, with no strides or dilation, on an input of padded pixels."""

    cdef Parameter weights, bias
    cdef Folding folding  # or None
    cdef Squares x_squares, y_squares, weight_squares
    cdef Py_ssize_t per_image, group_size, piece_channels
    cdef Py_ssize_t[::1] x_rows, y_rows, neighbours
    cdef float[:, ::1] weight_points, transposed  # a row for each point
    cdef float[:, ::1] x_points, y_points, gradient_points  # a row for each thread and point

    def __init__(self, Tensor input, Tensor output, weights, bias, folding, kernel, padding):
        super().__init__(input, output, weights, bias)
        self.weights, self.bias, self.folding = weights, bias, folding
        # Transforming the input again costs less than keeping its points.
        self.prepares = self.spares_input = self.keeps_input = True
        (side, _), ((top, _), (left, _)) = kernel, padding
        hop = WINOGRAD_POINTS + 1 - side
        down, across = (output.height + hop - 1) // hop, (output.width + hop - 1) // hop
        self.per_image = down * across
        self.least_rows = (GROUP_SQUARES + self.per_image - 1) // self.per_image
        self.x_squares = Squares(
            transform=input_transform(side), height=input.height, width=input.width,
            stride=input.stride, down=down, across=across,
            top=top, left=left, first=0, count=0, size=input.stride, point_stride=0,
        )
        self.y_squares = Squares(
            transform=output_transform(side), height=output.height, width=output.width,
            stride=output.stride, down=down, across=across,
            top=0, left=0, first=0, count=0, size=output.stride, point_stride=0,
        )
        # The kernel is an image of one square, whose pixels are the taps' matrices.
        self.weight_squares = Squares(
            transform=weight_transform(side), height=side, width=side,
            stride=input.channels * output.stride, down=1, across=1,
            top=0, left=0, first=0, count=1, size=0, point_stride=0,
        )

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        cdef Tensor x = self.input, y = self.output
        in_block, thread_rows = block_rows * self.per_image, capacity.threads * POINTS
        n_groups = (in_block + GROUP_SQUARES - 1) // GROUP_SQUARES
        self.group_size = (in_block + n_groups - 1) // n_groups
        self.x_squares.point_stride = spaced(self.group_size * x.stride)
        self.y_squares.point_stride = spaced(self.group_size * y.stride)
        self.x_points = zeros(thread_rows, self.x_squares.point_stride)
        self.y_points = zeros(thread_rows, self.y_squares.point_stride)
        self.x_rows = offsets((max(self.group_size, y.channels), x.stride))
        self.y_rows = offsets((max(self.group_size, x.channels), y.stride))
        self.neighbours = offsets((max(x.channels, y.channels), 1))
        self.weight_points = zeros(POINTS, spaced(x.channels * y.stride))
        if self.folding is not None:
            self.folding.allocate(capacity)
        if x.gradients is not None:
            self.transposed = zeros(POINTS, y.channels * x.stride)
        if self.runs_backward:
            units = max(1, PIECE_FLOATS // (PIECE_CHANNELS * y.stride))
            self.piece_channels = min(x.channels, units * PIECE_CHANNELS)
            self.gradient_points = zeros(thread_rows, spaced(self.piece_channels * y.stride))

    cdef void prepare(self, int thread, int n_threads) noexcept nogil:
        cdef Squares squares = self.weight_squares
        cdef Py_ssize_t stride = self.output.stride, band, first, count, point
        cdef Py_ssize_t bands = (self.input.channels + BAND - 1) // BAND
        cdef Py_ssize_t turn = (thread + self.number) % n_threads  # layers take turns to go first
        squares.point_stride = self.weight_points.shape[1]
        if self.folding is not None:
            self.folding.settle(thread)
        for band in range(bands * turn // n_threads, bands * (turn + 1) // n_threads):
            first = band * BAND
            count = min(BAND, self.input.channels - first)
            squares.size = count * stride
            self.kernels.squares_to_points(
                &squares, &self.weights.values[first * stride],
                &self.weight_points[0, first * stride],
            )
            for point in range(0 if self.folding is None else POINTS):
                self.folding.scale(thread, &self.weight_points[point, first * stride], count)
            for point in range(0 if self.input.gradients is None else POINTS):
                self.kernels.transpose(
                    &self.weight_points[point, first * stride], stride, count, self.output.channels,
                    &self.transposed[point, first], self.input.stride,
                )

    cdef inline Squares group(
        self, Squares squares, const Block* block, Py_ssize_t first
    ) noexcept nogil:
        squares.first = first
        squares.count = min(self.group_size, block.count * self.per_image - first)
        return squares

    cdef Product product(self, const Block* block, Py_ssize_t rows) noexcept nogil:
        """The forward product, without its arrays."""
        return Product(
            rows=rows, columns=self.output.channels, depth=self.input.channels,
            a=NULL, a_rows=&self.x_rows[0], a_steps=&self.neighbours[0],
            b=NULL, b_steps=&self.y_rows[0], b_stride=0, c=NULL, c_stride=self.output.stride,
            accumulate=False, bias=NULL, rectify=False, gate=NULL,
            # The transforms would multiply bfloat16's rounding, and they fill in the zeros.
            bfloat16=False, a_transposed=False, may_skip=False, scratch=block.scratch,
        )

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef Py_ssize_t own = block.thread * POINTS, first, point
        cdef Squares xs, ys
        cdef Product product
        for first from 0 <= first < block.count * self.per_image by self.group_size:
            xs = self.group(self.x_squares, block, first)
            ys = self.group(self.y_squares, block, first)
            self.kernels.squares_to_points(&xs, self.input.values.of(block), &self.x_points[own, 0])
            product = self.product(block, xs.count)
            for point in range(POINTS):
                product.a, product.b = &self.x_points[own + point, 0], &self.weight_points[point, 0]
                product.c = &self.y_points[own + point, 0]
                self.kernels.multiply(&product)
            self.kernels.squares_from_points(
                &ys, &self.y_points[own, 0], bias_of(self.bias, self.folding, block.thread),
                self.output.values.of(block), False,
            )

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef const float* dy = self.output.gradients.of(block)
        cdef Py_ssize_t own = block.thread * POINTS, first
        cdef Squares xs, ys
        if self.bias.rate_factor:
            self.kernels.add_column_sums(
                self.bias.partial(block), dy, block.count * self.output.pixels, self.output.stride
            )
        for first from 0 <= first < block.count * self.per_image by self.group_size:
            xs = self.group(self.x_squares, block, first)
            ys = self.group(self.y_squares, block, first)
            self.kernels.squares_to_points(&ys, dy, &self.y_points[own, 0])
            self.add_weight_gradient(block, &xs)
            if self.input.gradients is not None:
                self.write_input_gradient(block, &xs)

    cdef void add_weight_gradient(self, const Block* block, const Squares* xs) noexcept nogil:
        cdef Py_ssize_t own = block.thread * POINTS, stride = self.output.stride, first, point
        cdef Squares squares = self.weight_squares
        cdef Product product = self.product(block, 0)
        self.kernels.squares_to_points(xs, self.input.values.of(block), &self.x_points[own, 0])
        squares.point_stride = self.gradient_points.shape[1]
        product.a_rows, product.a_steps = product.a_steps, product.a_rows
        product.depth, product.a_transposed = xs.count, True
        for first from 0 <= first < self.input.channels by self.piece_channels:
            product.rows = min(self.piece_channels, self.input.channels - first)
            for point in range(POINTS):
                product.a = &self.x_points[own + point, first]
                product.b = &self.y_points[own + point, 0]
                product.c = &self.gradient_points[own + point, 0]
                self.kernels.multiply(&product)
            squares.size = product.rows * stride
            self.kernels.squares_from_points(
                &squares, &self.gradient_points[own, 0], NULL,
                &self.weights.partials[block.shard, first * stride],
                xs.first > 0 or not block.opens_shard,
            )

    cdef void write_input_gradient(self, const Block* block, const Squares* xs) noexcept nogil:
        cdef Py_ssize_t own = block.thread * POINTS, point
        cdef Product product = self.product(block, xs.count)
        product.columns, product.depth = product.depth, product.columns
        product.a_rows, product.b_steps = product.b_steps, product.a_rows
        product.c_stride = self.input.stride
        for point in range(POINTS):
            product.a, product.b = &self.y_points[own + point, 0], &self.transposed[point, 0]
            product.c = &self.x_points[own + point, 0]
            self.kernels.multiply(&product)
        self.kernels.squares_from_points(
            xs, &self.x_points[own, 0], NULL, self.input.gradients.of(block), False
        )
