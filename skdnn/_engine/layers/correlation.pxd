from skdnn._engine.kernels.contracts cimport Kernels, Product
from skdnn._engine.layers.sweep cimport Sweep
from skdnn._engine.memory cimport Block, Buffer


cdef class Correlation:
    cdef const Kernels* kernels
    cdef bint bfloat16
    cdef Py_ssize_t taps, input_channels, output_channels, input_stride, output_stride
    cdef Py_ssize_t input_pixels, output_pixels

    # The input inside a border of zeros: a plane's size, and where its first pixel and rows lie.
    cdef Buffer bordered
    cdef Py_ssize_t bordered_plane, bordered_corner, bordered_line
    cdef Py_ssize_t[::1] patch_corners, patch_steps, weight_rows
    cdef Sweep output_sweep

    # The output's gradient inside a border of zeros. Only a convolution without strides has it.
    cdef Buffer spread
    cdef Py_ssize_t spread_plane
    cdef Py_ssize_t[::1] spread_pixels, spread_corners, spread_steps, transposed_rows
    cdef Sweep input_sweep

    cdef Product product(self, const Block* block) noexcept nogil
    cdef void forward(
        self, const Block* block, int plane, const float* weights, const float* bias, float* y
    ) noexcept nogil
    cdef Product gradient_product(
        self, const Block* block, int plane, const float* dy, const Py_ssize_t* dy_rows,
        float* gradient,
    ) noexcept nogil
    cdef void add_gradient_rows(
        self, const Block* chunk, const float* dy, const Py_ssize_t* dy_rows, Py_ssize_t first,
        Py_ssize_t count, float* rows,
    ) noexcept nogil
    cdef void add_weight_gradient(
        self, const Block* block, int plane, const float* dy, const Py_ssize_t* dy_rows,
        float* gradient,
    ) noexcept nogil
    cdef void transpose_tap(self, Py_ssize_t tap, const float* weights, float* out) noexcept nogil
    cdef void input_gradient(
        self, const Block* block, int plane, const float* transposed, float* dx
    ) noexcept nogil
