"""A rectifier with a learned negative slope for each channel (He et al. 2015)."""

from skdnn._engine.layers.base cimport Layer
from skdnn._engine.memory cimport Block, Parameter, Tensor


cdef class PReLU(Layer):
    cdef Parameter slopes

    def __init__(self, Tensor input, Tensor output, slopes):
        super().__init__(input, output, slopes)
        self.slopes = slopes
        self.keeps_input = True

    cdef void forward(self, const Block* block) noexcept nogil:
        self.kernels.prelu_forward(
            &self.slopes.values[0], self.input.values.of(block), self.output.values.of(block),
            block.count * self.input.pixels, self.input.stride,
        )

    cdef void backward(self, const Block* block) noexcept nogil:
        self.kernels.prelu_backward(
            &self.slopes.values[0], self.input.values.of(block), self.output.gradients.of(block),
            self.input.gradients.of(block), self.slopes.partial(block),
            block.count * self.input.pixels, self.input.stride,
        )
