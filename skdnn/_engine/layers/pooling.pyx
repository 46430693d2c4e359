"""Max, average, sum and L2 pooling. Global pooling is a window as large as its input."""

from skdnn._engine.kernels.contracts cimport PoolingKind, Windows
from skdnn._engine.layers.base cimport Layer
from skdnn._engine.memory cimport Block, Buffer, Capacity, Tensor


cdef class Pooling(Layer):
    cdef Windows windows
    cdef Buffer memos

    def __init__(self, Tensor input, Tensor output, PoolingKind kind, window, strides, rectifies):
        super().__init__(input, output)
        self.windows = Windows(
            kind=kind, rectifies=rectifies, input_height=input.height, input_width=input.width,
            output_height=output.height, output_width=output.width, stride=input.stride,
            height=window[0], width=window[1], vertical_step=strides[0], horizontal_step=strides[1],
        )
        self.keeps_input = kind == PoolingKind.L2

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        if self.runs_backward:
            self.memos = Buffer(capacity, self.output.size)

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef const float* x = self.input.values.of(block)
        cdef float* y = self.output.values.of(block)
        cdef Py_ssize_t row, size = self.output.size
        for row in range(block.count):
            self.kernels.pool_forward(
                &self.windows, x + row * self.input.size, y + row * size,
                self.memos.of(block) + row * size if self.runs_backward else NULL,
            )

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef const float* x = self.input.values.of(block)
        cdef const float* dy = self.output.gradients.of(block)
        cdef float* dx = self.input.gradients.of(block)
        cdef Py_ssize_t row, size = self.output.size
        for row in range(block.count):
            self.kernels.pool_backward(
                &self.windows, x + row * self.input.size, self.memos.of(block) + row * size,
                dy + row * size, dx + row * self.input.size,
            )
