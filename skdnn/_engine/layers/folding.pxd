from skdnn._engine.kernels.contracts cimport Kernels
from skdnn._engine.memory cimport Parameter


cdef class Folding:
    cdef const Kernels* kernels
    cdef Parameter bias, scales, offsets, means, variances
    cdef double epsilon
    cdef float[:, ::1] factors, biases  # for each thread

    cdef void settle(self, int thread) noexcept nogil
    cdef void scale(self, int thread, float* weights, Py_ssize_t rows) noexcept nogil


cdef inline const float* bias_of(Parameter bias, Folding folding, int thread) noexcept nogil:
    return &bias.values[0] if folding is None else &folding.biases[thread, 0]
