"""Self-attention as one layer, whose scores never leave the cache."""

import numpy as np

from skdnn._engine.alarm cimport Alarm
from skdnn._engine.kernels.contracts cimport Product
from skdnn._engine.machine cimport InstructionSet
from skdnn._engine.transformer.layers cimport LayerNorm, TokenLayer, Tokens
from skdnn._engine.transformer.projection cimport Projection

from skdnn._engine.memory import offsets


cdef enum:
    QUERIES = 48  # that are scored at a time


def _pad_heads(array, n_heads, head_stride):
    """Each head's part of the last axis then starts on a vector."""
    heads = array.reshape(-1, n_heads, array.shape[array.ndim - 1] // n_heads)
    padded = np.pad(heads, [(0, 0), (0, 0), (0, head_stride - heads.shape[2])])
    return padded.reshape(*array.shape[:array.ndim - 1], -1)


cdef class Attention(TokenLayer):
    """x + outward(softmax(q·kᵀ / √d)·v), where `inward` makes each head's q, k and v of norm(x)."""

    cdef LayerNorm norm
    cdef Projection inward, outward  # the first gives the queries, then the keys, then the values
    cdef Py_ssize_t n_heads, head_stride, score_stride
    cdef Py_ssize_t[::1] neighbours, projected_rows, score_rows, value_rows

    def __init__(
        self, InstructionSet instruction_set, LayerNorm norm not None, Py_ssize_t n_heads,
        inward, outward,
    ):
        query, key, value = inward
        cdef Py_ssize_t width = norm.n_inputs, lanes = instruction_set.lanes
        shapes = {weights.shape for weights, _ in (query, key, value, outward)}
        if n_heads < 1 or width % n_heads or shapes != {(width, width)}:
            raise ValueError("An attention layer's heads and matrices do not match its tokens.")
        self.kernels, self.norm, self.n_tokens = instruction_set.kernels, norm, norm.n_tokens
        self.n_inputs = self.n_outputs = width
        self.n_heads, self.head_stride = n_heads, (width // n_heads + lanes - 1) // lanes * lanes

        query = [array / float(width // n_heads) ** 0.5 for array in query]
        weights, bias = [
            _pad_heads(np.hstack(arrays), 3 * n_heads, self.head_stride)
            for arrays in zip(query, key, value)
        ]
        self.inward = Projection(instruction_set, weights, bias)
        weights = _pad_heads(outward[0].T, n_heads, self.head_stride).T
        self.outward = Projection(instruction_set, weights, outward[1])

        self.score_stride = instruction_set.stride(self.n_tokens)
        self.neighbours = offsets((max(self.n_tokens, self.head_stride), 1))
        self.projected_rows = offsets((QUERIES, self.inward.output_stride))
        self.score_rows = offsets((max(<Py_ssize_t>QUERIES, self.head_stride), self.score_stride))
        self.value_rows = offsets((self.n_tokens, self.head_stride))
        self.least_stride = self.outward.columns
        self.shared_size = self.n_tokens * self.inward.output_stride
        self.work_size = (
            self.n_tokens * max(self.inward.input_stride, self.outward.input_stride)
            + (2 * self.head_stride + QUERIES) * self.score_stride
        )

    cdef void share(self, const Tokens* tokens) noexcept nogil:
        cdef Py_ssize_t stride = self.inward.output_stride
        cdef float* projected = tokens.shared + tokens.first * stride
        self.norm.write(tokens, tokens.work, self.inward.input_stride)
        self.inward.apply(tokens.count, tokens.work, projected, stride, False, tokens.scratch)

    cdef void forward(self, const Tokens* tokens) noexcept nogil:
        cdef Py_ssize_t head
        for head in range(self.n_heads):
            self.attend(tokens, head * self.head_stride)
        self.outward.apply(
            tokens.count, tokens.work, tokens.values, tokens.stride, True, tokens.scratch
        )

    cdef void attend(self, const Tokens* tokens, Py_ssize_t column) noexcept nogil:
        """Write the head that starts at this column into the rows at the start of `work`."""
        cdef Py_ssize_t stride = self.inward.output_stride, size = self.head_stride, first, row
        cdef const float* queries = tokens.shared + column
        cdef float* keys = tokens.work + tokens.count * self.outward.input_stride
        cdef float* values = keys + size * self.score_stride
        cdef float* scores = values + size * self.score_stride
        cdef float* mixed
        cdef float totals[QUERIES]
        self.kernels.transpose(
            queries + self.n_heads * size, stride, self.n_tokens, size, keys, self.score_stride
        )
        for row in range(self.n_tokens):  # side by side, they take fewer lines of the cache
            self.kernels.write_scaled(
                values + row * size, queries + 2 * self.n_heads * size + row * stride, 1, size
            )

        cdef Product scoring = Product(
            rows=0, columns=self.n_tokens, depth=size,
            a=NULL, a_rows=&self.projected_rows[0], a_steps=&self.neighbours[0],
            b=keys, b_steps=&self.score_rows[0], b_stride=0, c=scores, c_stride=self.score_stride,
            accumulate=False, bias=NULL, rectify=False, gate=NULL,
            bfloat16=False, a_transposed=False, may_skip=False, scratch=tokens.scratch,
        )
        cdef Product mixing = scoring
        mixing.columns, mixing.depth = size, self.n_tokens
        mixing.a, mixing.a_rows = scores, &self.score_rows[0]
        mixing.b, mixing.b_steps = values, &self.value_rows[0]
        mixing.c_stride = self.outward.input_stride
        for first from 0 <= first < tokens.count by QUERIES:
            if (<Alarm>tokens.alarm).rings():
                return
            scoring.rows = mixing.rows = min(<Py_ssize_t>QUERIES, tokens.count - first)
            scoring.a = queries + (tokens.first + first) * stride
            mixing.c = tokens.work + first * mixing.c_stride + column
            self.kernels.multiply(&scoring)
            for row in range(scoring.rows):
                totals[row] = self.kernels.exponentiate_row(
                    scores + row * self.score_stride, self.n_tokens
                )
            self.kernels.multiply(&mixing)
            for row in range(mixing.rows):  # these are fewer to divide than the scores
                mixed = mixing.c + row * mixing.c_stride
                self.kernels.write_scaled(mixed, mixed, 1 / totals[row], size)
