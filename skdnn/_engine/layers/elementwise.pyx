"""Layers that work in place on each value. Each records its slopes, which backward applies."""

from libc.stdint cimport uint32_t

from skdnn._engine.kernels.contracts cimport ActivationKind
from skdnn._engine.layers.base cimport Layer
from skdnn._engine.memory cimport Block, Buffer, Capacity, Tensor


cdef class Elementwise(Layer):
    cdef Buffer slopes

    def __init__(self, Tensor tensor):
        super().__init__(tensor, tensor)

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        if self.training:
            self.slopes = Buffer(capacity, self.input.size, 0 if self.runs_backward else block_rows)

    cdef void backward(self, const Block* block) noexcept nogil:
        self.kernels.multiply_each(
            self.input.gradients.of(block), self.slopes.of(block), block.count * self.input.size
        )


cdef class Activation(Elementwise):
    cdef ActivationKind kind
    cdef float negative_slope

    def __init__(self, Tensor tensor, ActivationKind kind, float negative_slope):
        super().__init__(tensor)
        self.kind, self.negative_slope = kind, negative_slope

    cdef void forward(self, const Block* block) noexcept nogil:
        self.kernels.activate(
            self.kind, self.negative_slope, self.input.values.of(block),
            self.slopes.of(block) if self.training else NULL, block.count * self.input.size,
        )


cdef class RandomRectifier(Elementwise):
    """RReLU as it trains. A network for prediction has a leaky ReLU in its place."""

    cdef float lower, upper

    def __init__(self, Tensor tensor, float lower, float upper):
        super().__init__(tensor)
        self.lower, self.upper = lower, upper

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef Py_ssize_t row, size = self.input.size
        for row in range(block.count):
            self.kernels.rectify_randomly(
                <uint32_t>self.noise_key(block, row), self.lower, self.upper,
                self.input.values.of(block) + row * size, self.slopes.of(block) + row * size, size,
            )


cdef class Dropout(Elementwise):
    """Inverted dropout. A network for prediction leaves it out."""

    cdef float rate

    def __init__(self, Tensor tensor, float rate):
        super().__init__(tensor)
        self.rate = rate

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef Py_ssize_t row, size = self.input.size
        for row in range(block.count):
            self.kernels.drop_out(
                <uint32_t>self.noise_key(block, row), self.rate,
                self.input.values.of(block) + row * size, self.slopes.of(block) + row * size, size,
            )
