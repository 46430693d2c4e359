"""A cheap form of Muon's step (Jordan et al. 2024).

Muon replaces a matrix's direction X by X·(XᵀX)^-½, which moves it as far along weak directions as
along strong ones. Here XᵀX is a running sum and its inverse root is seldom renewed, so that most
steps cost one product.
"""

from libc.math cimport sqrt
from libc.string cimport memcpy, memset

from skdnn._engine.memory cimport Capacity

from skdnn._engine.memory import offsets, zeros

cdef enum:
    OBSERVATION_GAP = 8  # steps
    INVERSION_GAP = 100
    ITERATIONS = 9  # each lifts a small eigenvalue's root by half; these reach that of DAMPING

cdef enum:  # the rows of `squares`
    COVARIANCE
    INVERSE_ROOT
    ROOT
    CORRECTION
    SPARE
    N_SQUARES

cdef float MEMORY = 0.85
cdef float DAMPING = 1e-3
cdef float STEP_SIZE = 0.2  # about the root mean square of Adam's steps, so one rate suits both


cdef class Whitener:
    """For one matrix, on one thread at a time. What it has observed lasts for one call."""

    def __init__(self, Parameter weights, Capacity capacity):
        self.kernels, self.weights = capacity.instruction_set.kernels, weights
        self.by_columns = weights.columns <= weights.rows
        self.side = min(weights.rows, weights.columns)
        self.stride = capacity.instruction_set.stride(self.side)
        self.size = self.side * self.stride
        self.squares, self.whitened = zeros(N_SQUARES, self.size), zeros(1, weights.size)[0]
        self.neighbours = offsets((max(weights.rows, weights.columns), 1))
        self.weight_rows = offsets((weights.rows, weights.stride))
        self.square_rows = offsets((self.side, self.stride))
        # A stream's call of a few steps is not worth an inversion, and could not inform one.
        self.scale_and_shift(&self.squares[INVERSE_ROOT, 0], 0, 1)

    cdef void step(
        self, const float* direction, float rate, float shrinkage, float* scratch
    ) noexcept nogil:
        """Move the weights against a direction that is laid out like them."""
        if self.steps < OBSERVATION_GAP or self.steps % OBSERVATION_GAP == 0:
            self.observe(direction, scratch)
        if self.steps in (4, 24) or (self.steps and self.steps % INVERSION_GAP == 0):
            self.invert(scratch)
        self.steps += 1

        cdef float* root = &self.squares[INVERSE_ROOT, 0]
        cdef Product p = self.square_product(root, root, &self.whitened[0], scratch)
        p.rows, p.columns, p.c_stride = self.weights.rows, self.weights.columns, self.weights.stride
        if self.by_columns:
            p.a, p.a_rows = direction, &self.weight_rows[0]
        else:
            p.b, p.b_steps = direction, &self.weight_rows[0]
        self.kernels.multiply(&p)
        cdef double total = self.kernels.sum_squares(p.c, self.weights.size)
        cdef float factor = 0 if total == 0 else STEP_SIZE * sqrt(p.rows * p.columns / total)
        self.kernels.blend(
            &self.weights.values[0], shrinkage, p.c, -rate * factor, self.weights.size
        )

    cdef void observe(self, const float* direction, float* scratch) noexcept nogil:
        cdef float* covariance = &self.squares[COVARIANCE, 0]
        cdef Product p = self.square_product(direction, direction, covariance, scratch)
        self.scale_and_shift(covariance, MEMORY, 0)
        p.accumulate = True
        if self.by_columns:  # XᵀX
            p.depth, p.a_rows = self.weights.rows, &self.neighbours[0]
            p.a_steps = p.b_steps = &self.weight_rows[0]
        else:  # XXᵀ
            p.depth, p.a_rows = self.weights.columns, &self.weight_rows[0]
            p.b_steps, p.b_stride = NULL, self.weights.stride
        self.kernels.multiply(&p)

    cdef void invert(self, float* scratch) noexcept nogil:
        """By the coupled Newton–Schulz iteration (Higham 2008), for a covariance of norm one."""
        cdef float* inverse_root = &self.squares[INVERSE_ROOT, 0]
        cdef float* root = &self.squares[ROOT, 0]
        cdef float* correction = &self.squares[CORRECTION, 0]
        cdef float* spare = &self.squares[SPARE, 0]
        cdef double norm = 1e-60  # the squares of tiny gradients need float64
        cdef Py_ssize_t i
        memcpy(root, &self.squares[COVARIANCE, 0], self.size * sizeof(float))
        for i in range(self.size):
            norm += <double>root[i] * root[i]
        self.scale_and_shift(root, 1 / sqrt(norm), DAMPING)
        memset(inverse_root, 0, self.size * sizeof(float))
        self.scale_and_shift(inverse_root, 0, 1)
        for _ in range(ITERATIONS):
            self.multiply(inverse_root, root, correction, scratch)
            self.scale_and_shift(correction, -0.5, 1.5)
            self.multiply(root, correction, spare, scratch)
            memcpy(root, spare, self.size * sizeof(float))
            self.multiply(correction, inverse_root, spare, scratch)
            memcpy(inverse_root, spare, self.size * sizeof(float))

    cdef Product square_product(
        self, const float* a, const float* b, float* c, float* scratch
    ) noexcept nogil:
        return Product(
            rows=self.side, columns=self.side, depth=self.side,
            a=a, a_rows=&self.square_rows[0], a_steps=&self.neighbours[0],
            b=b, b_steps=&self.square_rows[0], b_stride=0, c=c, c_stride=self.stride,
            accumulate=False, bias=NULL, rectify=False, gate=NULL, bfloat16=False,
            a_transposed=False, may_skip=False, scratch=scratch,
        )

    cdef void multiply(
        self, const float* a, const float* b, float* c, float* scratch
    ) noexcept nogil:
        cdef Product product = self.square_product(a, b, c, scratch)
        self.kernels.multiply(&product)

    cdef void scale_and_shift(self, float* square, float factor, float diagonal) noexcept nogil:
        cdef Py_ssize_t i
        self.kernels.blend(square, factor, square, 0, self.size)
        for i in range(self.side):
            square[i * self.stride + i] += diagonal
