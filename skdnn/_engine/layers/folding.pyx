"""Folds a batch normalisation into the convolution before it, for prediction."""

from libc.math cimport sqrt

from skdnn._engine.memory cimport Capacity

from skdnn._engine.memory import zeros


cdef class Folding:
    """A factor on each filter's weights, and a new bias.

    The convolution applies them as it prepares, because the model's own weights may change
    between two calls and must stay as they are.
    """

    def __init__(self, bias, scales, offsets, means, variances, epsilon):
        self.bias, self.scales, self.offsets = bias, scales, offsets
        self.means, self.variances, self.epsilon = means, variances, epsilon

    def allocate(self, Capacity capacity):
        self.kernels = capacity.instruction_set.kernels
        self.factors = zeros(capacity.threads, self.bias.stride)
        self.biases = zeros(capacity.threads, self.bias.stride)

    cdef void settle(self, int thread) noexcept nogil:
        cdef double factor
        cdef Py_ssize_t i
        for i in range(self.bias.columns):
            factor = self.scales.values[i] / sqrt(self.variances.values[i] + self.epsilon)
            self.factors[thread, i] = factor
            self.biases[thread, i] = (
                self.offsets.values[i] + factor * (self.bias.values[i] - self.means.values[i])
            )

    cdef void scale(self, int thread, float* weights, Py_ssize_t rows) noexcept nogil:
        """Rows with a column for each filter, in place."""
        cdef Py_ssize_t stride = self.bias.stride, row
        for row in range(rows):
            self.kernels.multiply_each(weights + row * stride, &self.factors[thread, 0], stride)
