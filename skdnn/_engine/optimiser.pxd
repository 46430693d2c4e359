from libc.stdint cimport int64_t

from skdnn._engine.box cimport Box
from skdnn._engine.kernels.contracts cimport Kernels, Update
from skdnn._engine.memory cimport Block, Parameter
from skdnn._engine.network cimport Network
from skdnn._engine.team cimport Team


cdef struct Step:
    Py_ssize_t batch_rows
    double rate
    float average_share  # how far the weights' average then moves towards them


cdef class Optimiser:
    cdef Network network
    cdef const Kernels* kernels
    cdef tuple parameters, owners  # and their layers, for one part's network after another
    cdef Py_ssize_t[:, ::1] table  # for each parameter: layer, rows in a granule, first granule
    cdef float[:, ::1] tiles  # for each thread
    cdef readonly object gradient
    cdef float[::1] summed
    cdef double[::1] penalties  # for each granule

    cdef bint updates
    cdef Update rule
    cdef float weight_decay
    cdef float[::1] first_moments, second_moments, averages
    cdef Box box  # or None
    cdef bint whitens
    cdef tuple whiteners  # for each parameter, or None

    cdef Update rule_at(self, int64_t step, double rate) noexcept nogil
    cdef void step(
        self, Py_ssize_t part, const Block* block, Team team, const Step* step
    ) noexcept nogil
    cdef void update_tile(
        self, Py_ssize_t index, Parameter parameter, Py_ssize_t first, Py_ssize_t count,
        const float* gradients, Update rule, const Step* step,
    ) noexcept nogil
    cdef void whiten(self, const Block* block, int n_threads, const Step* step) noexcept nogil
    cdef void settle(
        self, Parameter parameter, Py_ssize_t start, Py_ssize_t size, float share
    ) noexcept nogil
