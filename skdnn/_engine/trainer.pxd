from cpython.ref cimport PyObject
from libc.stdint cimport int64_t, uint64_t

from skdnn._engine.memory cimport Chunk
from skdnn._engine.network cimport Network
from skdnn._engine.optimiser cimport Optimiser, Step
from skdnn._engine.team cimport Team

cdef double SECONDS_WITHOUT_GIL


cdef class Trainer:
    cdef Network network  # the first part's
    cdef tuple losses
    cdef Py_ssize_t n_parts, chunk_rows
    cdef Py_ssize_t[::1] first_samples, first_rows  # of each part, and where the last one ends
    cdef int64_t[:, ::1] dealt  # for each thread, a chunk's samples by their parts
    cdef Optimiser optimiser
    cdef Team team
    cdef const int64_t[::1] samples
    cdef int64_t[::1] order
    cdef Py_ssize_t batch_size
    cdef uint64_t seed
    cdef const double[::1] rates, average_shares
    cdef int64_t first_step

    # Thread 0 writes these between a chunk's two barriers, and the others read them after.
    cdef Py_ssize_t rows_done
    cdef double loss_sum, deadline
    cdef readonly double first_loss, loss_ceiling
    cdef readonly double plain_loss  # the last epoch's, without the penalty
    cdef bint pauses, diverged

    cdef void train_until(self, double deadline) noexcept nogil
    cdef bint has_rows_left(self) noexcept nogil
    cdef void shuffle(self, uint64_t key) noexcept
    cdef void train(self, int thread) noexcept nogil
    cdef PyObject* loss(self, Py_ssize_t part) noexcept nogil
    cdef Py_ssize_t deal(
        self, const int64_t* samples, Py_ssize_t count, int thread, Chunk* chunks
    ) noexcept nogil
    cdef void train_chunks(
        self, const Chunk* chunks, Py_ssize_t count, int thread, const Step* step
    ) noexcept nogil
    cdef void run_stage(
        self, const Chunk* chunks, Py_ssize_t stage, int thread, const Step* step, bint forward
    ) noexcept nogil
    cdef void take_stock(self, const Chunk* chunks, Py_ssize_t count) noexcept nogil
