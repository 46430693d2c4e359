"""Convolution by Winograd's transforms along each line.

Each of the six points is then an ordinary correlation down the image.
"""

from libc.string cimport memset

from skdnn._engine.kernels.contracts cimport WINOGRAD_POINTS, Tiling
from skdnn._engine.layers.base cimport Layer
from skdnn._engine.layers.correlation cimport Correlation
from skdnn._engine.layers.folding cimport Folding, bias_of
from skdnn._engine.layers.transforms cimport input_transform, output_transform, weight_transform
from skdnn._engine.memory cimport Block, Buffer, Capacity, Parameter, Tensor

from skdnn._engine.memory import zeros


cdef class WinogradConvolution(Layer):
    """For kernels 3 to 5 wide, with no strides or dilation, on an input of padded pixels."""

    cdef Parameter weights, bias
    cdef Folding folding  # or None
    cdef tuple kernel, padding
    cdef Correlation correlation
    cdef Tiling input_tiling, output_tiling, weight_tiling
    cdef Buffer output_points, input_gradient_points  # [point][row][line][tile][stride]
    cdef float[:, ::1] weight_points, transposed  # a row for each point
    cdef float[:, ::1] weight_gradient_points  # a row for each thread and point

    def __init__(self, Tensor input, Tensor output, weights, bias, folding, kernel, padding):
        super().__init__(input, output, weights, bias)
        self.weights, self.bias, self.kernel, self.padding = weights, bias, kernel, padding
        self.folding = folding
        self.prepares = self.spares_input = True

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        cdef Tensor x = self.input, y = self.output
        height, width = self.kernel
        hop = WINOGRAD_POINTS + 1 - width
        tiles = (y.width + hop - 1) // hop
        tap_size = x.channels * y.stride
        self.input_tiling = Tiling(
            input_transform(width), x.height, x.width, x.stride, tiles, self.padding[1][0], 0
        )
        self.output_tiling = Tiling(
            output_transform(width), y.height, y.width, y.stride, tiles, 0, 0
        )
        self.weight_tiling = Tiling(
            weight_transform(width), height, width, tap_size, 1, 0, height * tap_size
        )

        x_plane = Tensor((x.height, tiles, x.channels), x.stride)
        y_plane = Tensor((y.height, tiles, y.channels), y.stride)
        self.correlation = Correlation(
            capacity, block_rows, x_plane, y_plane, (height, 1), (1, 1), (1, 1),
            (self.padding[0], (0, 0)), WINOGRAD_POINTS, self.runs_backward, self.runs_backward,
        )
        self.output_points = Buffer(capacity, WINOGRAD_POINTS * y_plane.size, block_rows)
        self.weight_points = zeros(WINOGRAD_POINTS, height * tap_size)
        if self.folding is not None:
            self.folding.allocate(capacity)
        if self.runs_backward:
            self.input_gradient_points = Buffer(
                capacity, WINOGRAD_POINTS * x_plane.size, block_rows
            )
            self.transposed = zeros(WINOGRAD_POINTS, height * y.channels * x.stride)
            self.weight_gradient_points = zeros(
                capacity.threads * WINOGRAD_POINTS, height * tap_size
            )

    cdef void prepare(self, int thread, int n_threads) noexcept nogil:
        cdef Tiling one_line = self.weight_tiling
        cdef Py_ssize_t lines = one_line.lines, line, point
        cdef Py_ssize_t turn = (thread + self.number) % n_threads  # layers take turns to go first
        one_line.lines = 1
        if self.folding is not None:
            self.folding.settle(thread)
        for line in range(lines * turn // n_threads, lines * (turn + 1) // n_threads):
            self.kernels.to_points(
                &one_line, &self.weights.values[line * one_line.width * one_line.stride],
                &self.weight_points[0, line * one_line.stride],
            )
            for point in range(0 if self.folding is None else WINOGRAD_POINTS):
                self.folding.scale(
                    thread, &self.weight_points[point, line * one_line.stride], self.input.channels
                )
            for point in range(WINOGRAD_POINTS if self.runs_backward else 0):
                self.correlation.transpose_tap(
                    line, &self.weight_points[point, 0], &self.transposed[point, 0]
                )

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef Tiling inputs = self.input_tiling, outputs = self.output_tiling
        cdef float* bordered = self.correlation.bordered.of(block)
        cdef float* points = self.output_points.of(block)
        cdef Py_ssize_t row
        cdef int point
        inputs.point_stride = self.correlation.bordered_plane
        for row in range(block.count):
            self.kernels.to_points(
                &inputs, self.input.values.of(block) + row * self.input.size,
                bordered + row * self.correlation.bordered.size + self.correlation.bordered_corner,
            )
        join_samples(&outputs, block.count)
        for point in range(WINOGRAD_POINTS):
            self.correlation.forward(
                block, point, &self.weight_points[point, 0], NULL,
                points + point * outputs.point_stride,
            )
        self.kernels.from_points(
            &outputs, points, bias_of(self.bias, self.folding, block.thread),
            self.output.values.of(block),
        )

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef Tiling inputs = self.input_tiling, outputs = self.output_tiling
        cdef const float* dy = self.output.gradients.of(block)
        cdef float* spread = self.correlation.spread.of(block)
        cdef float* points = self.input_gradient_points.of(block)
        cdef float* weight_points = &self.weight_gradient_points[block.thread * WINOGRAD_POINTS, 0]
        cdef Py_ssize_t row, weight_plane = self.weight_tiling.point_stride
        cdef int point
        if self.bias.rate_factor:
            self.kernels.add_column_sums(
                self.bias.partial(block), dy, block.count * self.output.pixels, self.output.stride
            )
        outputs.point_stride = self.correlation.spread_plane
        for row in range(block.count):
            self.kernels.to_points(
                &outputs, dy + row * self.output.size,
                spread + self.correlation.spread_pixels[row * self.correlation.output_pixels],
            )
        join_samples(&inputs, block.count)
        for point in range(WINOGRAD_POINTS):
            if block.opens_shard:
                memset(weight_points + point * weight_plane, 0, weight_plane * sizeof(float))
            self.correlation.add_weight_gradient(
                block, point, spread + point * outputs.point_stride,
                &self.correlation.spread_pixels[0], weight_points + point * weight_plane,
            )
            if self.input.gradients is not None:
                self.correlation.input_gradient(
                    block, point, &self.transposed[point, 0], points + point * inputs.point_stride
                )
        if self.input.gradients is not None:
            self.kernels.from_points(&inputs, points, NULL, self.input.gradients.of(block))
        if block.closes_shard:
            self.kernels.from_points(
                &self.weight_tiling, weight_points, NULL, &self.weights.partials[block.shard, 0]
            )


cdef inline void join_samples(Tiling* tiling, Py_ssize_t count) noexcept nogil:
    """Treat the lines of `count` samples as one tall image, whose points have no border."""
    tiling.lines *= count
    tiling.point_stride = tiling.lines * tiling.tiles * tiling.stride
