from skdnn._engine.kernels.contracts cimport Kernels


cdef class Projection:
    cdef readonly Py_ssize_t n_inputs, n_outputs
    cdef Py_ssize_t depth, columns  # the same, with their padding
    cdef Py_ssize_t input_stride, output_stride  # that would hold the padding
    cdef const Kernels* kernels
    cdef bint trades
    cdef float[:, ::1] panels, vectors

    cdef void apply(
        self, Py_ssize_t rows, float* x, float* y, Py_ssize_t y_stride, bint accumulate,
        float* scratch,
    ) noexcept nogil
