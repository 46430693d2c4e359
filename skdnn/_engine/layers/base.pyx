"""The interface of a layer."""

import numpy as np

from libc.string cimport memcpy

from skdnn._engine.memory cimport Capacity


cdef class Layer:
    """Makes one tensor from others. Its methods run on many threads at once, on separate rows."""

    def __init__(self, Tensor input, Tensor output, *parameters):
        self.input, self.output, self.parameters = input, output, parameters
        self.inputs = () if input is None else (input,)

    def attach(self, Capacity capacity, Py_ssize_t number, Py_ssize_t block_rows, runs_backward):
        self.kernels = capacity.instruction_set.kernels
        self.training, self.bfloat16 = capacity.training, capacity.bfloat16
        self.number, self.runs_backward = number, runs_backward
        self.allocate(capacity, block_rows)
        if runs_backward and not self.sums_late:
            for parameter in self.parameters:
                parameter.allocate_partials(capacity)

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        """Make the layer's own buffers, for blocks of up to `block_rows`."""

    cdef void prepare(self, int thread, int n_threads) noexcept nogil:
        pass

    cdef void forward(self, const Block* block) noexcept nogil:
        pass

    cdef void backward(self, const Block* block) noexcept nogil:
        """Write the input's gradients, and add to the parameters' partial gradients."""

    cdef void gradient(
        self, const Block* block, Parameter parameter, Py_ssize_t first, Py_ssize_t count,
        float* out,
    ) noexcept nogil:
        """Write `count` rows of a parameter's gradient. The block is the whole chunk."""
        cdef Py_ssize_t start = first * parameter.stride, size = count * parameter.stride
        cdef int shard
        memcpy(out, &parameter.partials[0, start], size * sizeof(float))
        for shard in range(1, block.chunk.n_shards):
            self.kernels.add_scaled(out, &parameter.partials[shard, start], 1, size)


cdef class Source(Layer):
    """It reads X, and has no input tensor."""

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        self.saw_non_finite = np.zeros(capacity.threads, dtype=np.uint8)

    def bind(self, X):
        """Read from X from now on. None lets go of it."""
        raise NotImplementedError

    cdef bint found_non_finite(self) noexcept:
        cdef Py_ssize_t thread
        for thread in range(self.saw_non_finite.shape[0]):
            if self.saw_non_finite[thread]:
                return True
        return False
