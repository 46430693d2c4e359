from cpython.ref cimport PyObject

from skdnn._engine.layers.base cimport Source
from skdnn._engine.memory cimport Block, Capacity, Chunk, Tensor
from skdnn._engine.team cimport Team


cdef extern from "Python.h" nogil:
    PyObject* tuple_item "PyTuple_GET_ITEM"(PyObject* items, Py_ssize_t index)


cdef class Network:
    cdef readonly Capacity capacity
    cdef readonly tuple layers
    cdef readonly Source source
    cdef readonly Tensor output
    cdef bint prepares
    cdef Py_ssize_t first_learner
    cdef Py_ssize_t[:, ::1] segments  # first layer, end, rows in a block (0: all at once)
    cdef float[:, ::1] scratch

    cdef PyObject* layer(self, Py_ssize_t number) noexcept nogil
    cdef Block block(self, const Chunk* chunk, int thread, int shard, int end) noexcept nogil
    cdef void prepare(self, Team team, int thread) noexcept nogil
    cdef void run(
        self, Team team, const Chunk* chunk, int thread, int shard, int end, bint forward
    ) noexcept nogil
    cdef void run_layers(self, Py_ssize_t segment, const Block* block, bint forward) noexcept nogil
