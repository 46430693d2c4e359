from skdnn._engine.kernels.contracts cimport Kernels, Product
from skdnn._engine.memory cimport Block, Buffer


cdef class Sweep:
    cdef const Kernels* kernels
    cdef bint by_lines
    cdef Py_ssize_t height, width, line_size
    cdef Py_ssize_t[::1] first_steps, step_counts  # for each line
    cdef Py_ssize_t[::1] line_corners, line_pixels
    cdef Buffer line

    cdef void multiply(self, const Product* whole, const Block* block) noexcept nogil
    cdef void add_weight_gradient(self, const Product* whole, const Block* block) noexcept nogil
