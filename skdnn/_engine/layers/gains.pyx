"""A learned factor for each channel (Holzmüller, Grinsztajn and Steinwart 2024)."""

from skdnn._engine.kernels.contracts cimport WeightedRows
from skdnn._engine.layers.base cimport Layer
from skdnn._engine.memory cimport Block, Capacity, Parameter, Tensor

from skdnn._engine.memory import zeros


cdef class Gains(Layer):
    cdef Parameter gains
    cdef float[:, ::1] scratch  # a row of zeros, then for each thread a sum that is not needed

    def __init__(self, Tensor input, Tensor output, gains):
        super().__init__(input, output, gains)
        self.gains = gains
        self.keeps_input = self.spares_input = True

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        self.scratch = zeros(1 + capacity.threads, self.input.stride)

    cdef inline WeightedRows rows(self, const Block* block) noexcept nogil:
        return WeightedRows(1, block.count * self.input.pixels, self.input.stride, NULL)

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef WeightedRows rows = self.rows(block)
        self.kernels.rescale_columns(
            &rows, self.input.values.of(block), NULL, &self.gains.values[0], NULL,
            self.output.values.of(block), False,
        )

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef WeightedRows rows = self.rows(block)
        cdef const float* dy = self.output.gradients.of(block)
        self.kernels.add_moments(
            &rows, dy, NULL, self.input.values.of(block), &self.scratch[0, 0],
            &self.scratch[1 + block.thread, 0], self.gains.partial(block),
        )
        if self.input.gradients is not None:
            self.kernels.rescale_columns(
                &rows, dy, NULL, &self.gains.values[0], NULL, self.input.gradients.of(block), False
            )
