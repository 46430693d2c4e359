"""A learned factor for each channel (Holzmüller, Grinsztajn and Steinwart 2024)."""

from skdnn._engine.kernels.contracts cimport Rescaling, WeightedRows
from skdnn._engine.layers.base cimport Layer
from skdnn._engine.memory cimport Block, Capacity, Parameter, Tensor

from skdnn._engine.memory import zeros


cdef class Gains(Layer):
    cdef Parameter gains
    cdef float[:, ::1] scratch  # a row of zeros, then for each thread a sum that is not needed

    def __init__(self, Tensor input, Tensor output, gains):
        super().__init__(input, output, gains)
        self.gains = gains
        self.keeps_input = True

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        self.scratch = zeros(1 + capacity.threads, self.input.stride)

    cdef inline WeightedRows rows(self, const Block* block) noexcept nogil:
        return WeightedRows(1, block.count * self.input.pixels, self.input.stride, NULL)

    cdef inline Rescaling rescaling(self) noexcept nogil:
        return Rescaling(&self.scratch[0, 0], &self.gains.values[0], &self.scratch[0, 0], False)

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef WeightedRows rows = self.rows(block)
        cdef Rescaling rescaling = self.rescaling()
        self.kernels.rescale_columns(
            &rows, &rescaling, self.input.values.of(block), self.output.values.of(block), False
        )

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef WeightedRows rows = self.rows(block)
        cdef Rescaling rescaling = self.rescaling()
        self.kernels.rescale_backward(
            &rows, &rescaling, self.input.values.of(block), self.output.gradients.of(block),
            self.input.gradients.of(block), &self.scratch[1 + block.thread, 0],
            self.gains.partial(block),
        )
