from cpython.ref cimport PyObject
from libc.stdint cimport uint64_t

from skdnn._engine.kernels.contracts cimport Kernels
from skdnn._engine.memory cimport Block, Parameter, Tensor
from skdnn._engine.random cimport draw


cdef extern from "Python.h" nogil:
    PyObject* tuple_item "PyTuple_GET_ITEM"(PyObject* items, Py_ssize_t index)


cdef class Layer:
    cdef readonly Tensor input, output  # one object if the layer works in place
    cdef readonly tuple inputs  # `input`, and any others
    cdef readonly tuple parameters
    cdef readonly bint takes_whole_range  # gets all of a thread's rows at once, across shards
    cdef readonly bint keeps_input  # reads its input's values in the backward pass
    cdef readonly bint sums_late  # reads its output's gradients in the update, and has no partials
    cdef readonly bint spares_input  # can go backward when its input has no gradients
    cdef readonly bint follows_barrier  # needs the layer before it done for the whole chunk
    cdef readonly bint prepares  # derives something from its weights before each step
    cdef readonly Py_ssize_t least_rows  # that it should get at a time, for speed
    cdef readonly Py_ssize_t number  # its place in the network
    cdef readonly Py_ssize_t noise_number  # the same, counting each ReLU that ends a normalisation
    cdef bint ends_in_relu
    cdef readonly bint runs_backward  # it learns, or something before it does
    cdef const Kernels* kernels
    cdef bint training, bfloat16

    cdef void prepare(self, int thread, int n_threads) noexcept nogil
    cdef void forward(self, const Block* block) noexcept nogil
    cdef void backward(self, const Block* block) noexcept nogil
    cdef void gradient(
        self, const Block* block, Parameter parameter, Py_ssize_t first, Py_ssize_t count,
        float* out,
    ) noexcept nogil

    cdef inline uint64_t noise_key(self, const Block* block, Py_ssize_t row) noexcept nogil:
        """A key for one row of the block, decided by the step and the row's place in the batch."""
        cdef Py_ssize_t position = block.chunk.position + block.first + row
        return draw(draw(block.chunk.noise_key, self.noise_number), position)


cdef class Source(Layer):
    cdef readonly Py_ssize_t n_samples
    cdef unsigned char[::1] saw_non_finite  # for each thread

    cdef bint found_non_finite(self) noexcept
