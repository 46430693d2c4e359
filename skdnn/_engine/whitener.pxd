from skdnn._engine.kernels.contracts cimport Kernels, Product
from skdnn._engine.memory cimport Parameter


cdef class Whitener:
    cdef const Kernels* kernels
    cdef Parameter weights
    cdef bint by_columns  # whether they are the shorter side
    cdef Py_ssize_t side, stride, size  # of the square matrices
    cdef Py_ssize_t steps
    cdef float[:, ::1] squares
    cdef float[::1] whitened
    cdef Py_ssize_t[::1] neighbours, weight_rows, square_rows

    cdef void step(
        self, const float* direction, float rate, float shrinkage, float* scratch
    ) noexcept nogil
    cdef void observe(self, const float* direction, float* scratch) noexcept nogil
    cdef void invert(self, float* scratch) noexcept nogil
    cdef Product square_product(
        self, const float* a, const float* b, float* c, float* scratch
    ) noexcept nogil
    cdef void multiply(
        self, const float* a, const float* b, float* c, float* scratch
    ) noexcept nogil
    cdef void scale_and_shift(self, float* square, float factor, float diagonal) noexcept nogil
