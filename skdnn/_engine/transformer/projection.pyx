"""A fixed matrix and bias, packed for one instruction set."""

import numpy as np

from libc.string cimport memset

from skdnn._engine.kernels.contracts cimport PackedProduct
from skdnn._engine.machine cimport InstructionSet

from skdnn._engine.memory import zeros


cdef enum:
    BIAS, SCALES, PAIR_SUMS


cdef class Projection:
    """y = x·W + b for each row, with W given as [input][output]."""

    def __init__(self, InstructionSet instruction_set, weights, bias):
        self.kernels, self.trades = instruction_set.kernels, instruction_set.has_spare_adders
        self.n_inputs, self.n_outputs = weights.shape
        if not weights.size or bias.shape != (self.n_outputs,):
            raise ValueError("A projection needs weights, and a bias for each output.")
        cdef Py_ssize_t lanes = self.kernels.lanes, group = 3 * lanes if self.trades else 1
        cdef Py_ssize_t width = 3 * lanes if self.trades else self.kernels.panel_width
        self.depth = (self.n_inputs + group - 1) // group * group
        self.columns = (self.n_outputs + width - 1) // width * width
        self.input_stride = instruction_set.stride(self.depth)
        self.output_stride = instruction_set.stride(self.columns)

        matrix, vectors = zeros(self.depth, self.columns), zeros(3, self.columns)
        matrix[:self.n_inputs, :self.n_outputs], vectors[BIAS, :self.n_outputs] = weights, bias
        if self.trades:
            squares = np.einsum("kj,kj->j", matrix, matrix, dtype=np.float64)
            vectors[SCALES] = np.sqrt(squares / self.depth)
            matrix /= np.maximum(vectors[SCALES], np.finfo(np.float32).tiny)
            matrix = matrix.reshape(-1, 3, lanes, self.columns).swapaxes(1, 2)
            first, second = matrix[:, :, 0], matrix[:, :, 1]
            vectors[PAIR_SUMS] = np.einsum("gkj,gkj->j", first, second, dtype=np.float64)
        panels = zeros(self.columns // width, self.depth * width)
        panels.reshape(-1, self.depth, width)[:] = (
            matrix.reshape(self.depth, -1, width).swapaxes(0, 1)
        )
        self.panels, self.vectors = panels, vectors

    cdef void apply(
        self, Py_ssize_t rows, float* x, float* y, Py_ssize_t y_stride, bint accumulate,
        float* scratch,
    ) noexcept nogil:
        """x has rows of `input_stride`, and is spoilt. `scratch` has two floats for each."""
        cdef Py_ssize_t row, padding = self.depth - self.n_inputs
        for row in range(rows if padding else 0):
            memset(x + row * self.input_stride + self.n_inputs, 0, padding * sizeof(float))
        cdef const float* scales = &self.vectors[<int>SCALES, 0] if self.trades else NULL
        cdef PackedProduct product = PackedProduct(
            rows=rows, columns=self.columns, depth=self.depth, a=x, a_stride=self.input_stride,
            b=&self.panels[0, 0], bias=&self.vectors[<int>BIAS, 0], c=y, c_stride=y_stride,
            accumulate=accumulate, scales=scales, pair_sums=&self.vectors[<int>PAIR_SUMS, 0],
            scratch=scratch,
        )
        self.kernels.multiply_packed(&product)
