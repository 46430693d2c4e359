from cpython.ref cimport PyObject

from skdnn._engine.memory cimport Block, Capacity, Chunk, Tensor
from skdnn._engine.team cimport Team


cdef class Network:
    cdef readonly Capacity capacity
    cdef readonly tuple layers
    cdef readonly Tensor output
    cdef tuple sources
    cdef Py_ssize_t n_samples  # in the bound X
    cdef bint prepares
    cdef Py_ssize_t[:, ::1] segments  # first layer, end, rows in a block (0: all at once)
    cdef Py_ssize_t[::1] stages  # the first segment after each barrier, from zero to the end
    cdef float[:, ::1] scratch

    cpdef bind(self, X)
    cdef bint found_non_finite(self) noexcept
    cdef PyObject* layer(self, Py_ssize_t number) noexcept nogil
    cdef Block block(self, const Chunk* chunk, int thread, int shard, int end) noexcept nogil
    cdef void prepare(self, Team team, int thread) noexcept nogil
    cdef void run(
        self, Py_ssize_t stage, const Chunk* chunk, int thread, int shard, int end, bint forward
    ) noexcept nogil
    cdef void run_layers(self, Py_ssize_t segment, const Block* block, bint forward) noexcept nogil
