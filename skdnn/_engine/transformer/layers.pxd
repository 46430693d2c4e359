from skdnn._engine.kernels.contracts cimport Kernels


# The tokens of one sample that one thread works on: `count` of them, from `first`.
cdef struct Tokens:
    Py_ssize_t first, count, stride
    float* values  # these tokens' rows, which each layer changes in place
    float* work  # the thread's own
    float* shared  # among all the threads that work on the sample
    float* scratch  # for products
    void* alarm


cdef class TokenLayer:
    cdef readonly Py_ssize_t n_tokens, n_inputs, n_outputs
    cdef Py_ssize_t least_stride, work_size, shared_size  # that it needs of `Tokens`
    cdef const Kernels* kernels

    cdef void share(self, const Tokens* tokens) noexcept nogil
    cdef void forward(self, const Tokens* tokens) noexcept nogil


cdef class LayerNorm(TokenLayer):
    cdef float epsilon

    cdef void write(self, const Tokens* tokens, float* y, Py_ssize_t stride) noexcept nogil
