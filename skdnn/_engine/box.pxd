cdef class Box:
    cdef const float[::1] low, high

    cdef void project(self, float* weights, Py_ssize_t place, Py_ssize_t size) noexcept nogil
    cdef void block(
        self, float* directions, const float* weights, Py_ssize_t place, Py_ssize_t size
    ) noexcept nogil
