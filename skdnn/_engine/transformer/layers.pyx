"""The layers that treat each token by itself."""

import numpy as np

from libc.string cimport memcpy

from skdnn._engine.kernels.contracts cimport ActivationKind
from skdnn._engine.machine cimport InstructionSet
from skdnn._engine.transformer.projection cimport Projection


cdef class TokenLayer:
    """It holds only weights, so many threads and many calls may use it at once."""

    cdef void share(self, const Tokens* tokens) noexcept nogil:
        """Write what other tokens will read. All of a sample's do this before any goes forward."""

    cdef void forward(self, const Tokens* tokens) noexcept nogil:
        pass


cdef class LayerNorm(TokenLayer):
    """Gives each token a mean of zero and a variance of one. Any weights belong to what follows."""

    def __init__(self, InstructionSet instruction_set, n_tokens, width, epsilon):
        self.kernels, self.n_tokens, self.epsilon = instruction_set.kernels, n_tokens, epsilon
        self.n_inputs = self.n_outputs = self.least_stride = width

    cdef void write(self, const Tokens* tokens, float* y, Py_ssize_t stride) noexcept nogil:
        cdef Py_ssize_t row
        for row in range(tokens.count):
            self.kernels.normalise_row(
                tokens.values + row * tokens.stride, y + row * stride, self.n_inputs, self.epsilon
            )

    cdef void forward(self, const Tokens* tokens) noexcept nogil:
        self.write(tokens, tokens.values, tokens.stride)


cdef class TokenEmbedding(TokenLayer):
    """x·W, plus the token's own row of `positions`."""

    cdef Projection projection
    cdef const float[:, ::1] positions

    def __init__(self, InstructionSet instruction_set, weights, positions):
        self.projection = Projection(instruction_set, weights, np.zeros(positions.shape[1]))
        self.positions = np.ascontiguousarray(positions, dtype=np.float32)
        self.n_tokens, (self.n_inputs, self.n_outputs) = len(positions), weights.shape
        self.least_stride = max(self.n_inputs, self.projection.columns)
        self.work_size = self.n_tokens * self.projection.input_stride

    cdef void forward(self, const Tokens* tokens) noexcept nogil:
        cdef Py_ssize_t row, stride = self.projection.input_stride
        cdef float* token
        for row in range(tokens.count):
            token = tokens.values + row * tokens.stride
            memcpy(tokens.work + row * stride, token, self.n_inputs * sizeof(float))
            memcpy(token, &self.positions[tokens.first + row, 0], self.n_outputs * sizeof(float))
        self.projection.apply(
            tokens.count, tokens.work, tokens.values, tokens.stride, True, tokens.scratch
        )


cdef class FeedForward(TokenLayer):
    """x + narrow(GELU(widen(norm(x))))"""

    cdef LayerNorm norm
    cdef Projection widen, narrow

    def __init__(self, InstructionSet instruction_set, LayerNorm norm not None, widen, narrow):
        self.kernels, self.norm, self.n_tokens = instruction_set.kernels, norm, norm.n_tokens
        self.n_inputs = self.n_outputs = norm.n_inputs
        self.widen = Projection(instruction_set, *widen)
        self.narrow = Projection(instruction_set, *narrow)
        if not widen[0].shape == narrow[0].T.shape == (self.n_inputs, self.widen.n_outputs):
            raise ValueError("The matrices of a feed-forward layer do not match its tokens.")
        self.narrow.input_stride = max(self.narrow.input_stride, self.widen.output_stride)
        self.least_stride = self.narrow.columns
        self.work_size = self.n_tokens * (self.widen.input_stride + self.narrow.input_stride)

    cdef void forward(self, const Tokens* tokens) noexcept nogil:
        cdef Py_ssize_t row, stride = self.narrow.input_stride
        cdef float* hidden = tokens.work + tokens.count * self.widen.input_stride
        self.norm.write(tokens, tokens.work, self.widen.input_stride)
        self.widen.apply(tokens.count, tokens.work, hidden, stride, False, tokens.scratch)
        for row in range(tokens.count):
            self.kernels.activate(
                ActivationKind.GELU, 0, hidden + row * stride, NULL, self.widen.columns
            )
        self.narrow.apply(tokens.count, hidden, tokens.values, tokens.stride, True, tokens.scratch)
