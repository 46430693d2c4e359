"""Where a network's paths part and meet."""

from cpython.ref cimport PyObject
from libc.string cimport memcpy

from skdnn._engine.layers.base cimport Layer, tuple_item
from skdnn._engine.memory cimport Block, Tensor, copy_pixels


cdef class Fork(Layer):
    """Hands a tensor to a reader that is not its last.

    Going back, the last reader comes first and overwrites the tensor's gradients. Each fork then
    adds its own reader's. The two tensors may share their values, and then nothing is copied.
    """

    cdef void forward(self, const Block* block) noexcept nogil:
        if self.output.values is not self.input.values:
            memcpy(
                self.output.values.of(block), self.input.values.of(block),
                block.count * self.input.size * sizeof(float),
            )

    cdef void backward(self, const Block* block) noexcept nogil:
        self.kernels.add_scaled(
            self.input.gradients.of(block), self.output.gradients.of(block), 1,
            block.count * self.input.size,
        )


cdef class Junction(Layer):
    """A layer of several inputs."""

    cdef Py_ssize_t n_inputs

    def __init__(self, inputs, Tensor output):
        super().__init__(inputs[0], output)
        self.inputs, self.n_inputs = tuple(inputs), len(inputs)
        self.spares_input = True

    cdef inline PyObject* input_at(self, Py_ssize_t index) noexcept nogil:
        return tuple_item(<PyObject*>self.inputs, index)


cdef class Sum(Junction):
    """Adds tensors of one shape, each times `factor`."""

    cdef float factor

    def __init__(self, inputs, Tensor output, float factor):
        super().__init__(inputs, output)
        self.factor = factor

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef float* y = self.output.values.of(block)
        cdef Py_ssize_t size = block.count * self.output.size, index
        self.kernels.write_scaled(y, self.input.values.of(block), self.factor, size)
        for index in range(1, self.n_inputs):
            self.kernels.add_scaled(
                y, (<Tensor>self.input_at(index)).values.of(block), self.factor, size
            )

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef Py_ssize_t size = block.count * self.output.size, index
        cdef float* dx
        for index in range(self.n_inputs):
            if (<Tensor>self.input_at(index)).gradients is not None:
                dx = (<Tensor>self.input_at(index)).gradients.of(block)
                self.kernels.write_scaled(dx, self.output.gradients.of(block), self.factor, size)


cdef class Concatenation(Junction):
    """Lays each pixel's channels of the inputs end to end."""

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef Py_ssize_t first = 0, index
        for index in range(self.n_inputs):
            first += self.take_values(block, <Tensor>self.input_at(index), first)

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef Py_ssize_t first = 0, index
        for index in range(self.n_inputs):
            first += self.give_gradients(block, <Tensor>self.input_at(index), first)

    cdef inline Py_ssize_t take_values(
        self, const Block* block, Tensor x, Py_ssize_t first
    ) noexcept nogil:
        copy_pixels(
            self.output.values.of(block) + first, self.output.stride, x.values.of(block), x.stride,
            block.count * x.pixels, x.channels,
        )
        return x.channels

    cdef inline Py_ssize_t give_gradients(
        self, const Block* block, Tensor x, Py_ssize_t first
    ) noexcept nogil:
        if x.gradients is not None:
            copy_pixels(
                x.gradients.of(block), x.stride, self.output.gradients.of(block) + first,
                self.output.stride, block.count * x.pixels, x.channels,
            )
        return x.channels
