"""Keeps each weight between bounds of its own."""

cdef enum:
    # Any padded row is a multiple of this. Local arrays let the compiler use one short vector.
    WIDTH = 4


cdef class Box:
    """`low` and `high` are laid out like a network's weights, and `place` is an offset in them."""

    def __init__(self, low, high):
        self.low, self.high = low, high

    cdef void project(self, float* weights, Py_ssize_t place, Py_ssize_t size) noexcept nogil:
        """NaN stays, so that divergence is still noticed."""
        cdef const float* low = &self.low[place]
        cdef const float* high = &self.high[place]
        cdef float result[WIDTH]
        cdef float weight
        cdef Py_ssize_t i, j
        for i from 0 <= i < size by WIDTH:
            for j in range(WIDTH):
                weight = low[i + j] if weights[i + j] < low[i + j] else weights[i + j]
                result[j] = high[i + j] if weight > high[i + j] else weight
            for j in range(WIDTH):
                weights[i + j] = result[j]

    cdef void block(
        self, float* directions, const float* weights, Py_ssize_t place, Py_ssize_t size
    ) noexcept nogil:
        """Zero each direction whose descent would take a weight past a bound that it is on.

        Whitening mixes a matrix's entries, so such a push would otherwise move the other weights.
        """
        cdef const float* low = &self.low[place]
        cdef const float* high = &self.high[place]
        cdef float result[WIDTH]
        cdef float direction
        cdef Py_ssize_t i, j
        for i from 0 <= i < size by WIDTH:
            for j in range(WIDTH):
                direction = directions[i + j]
                result[j] = 0 if (
                    (direction > 0) & (weights[i + j] <= low[i + j])
                    | (direction < 0) & (weights[i + j] >= high[i + j])
                ) else direction
            for j in range(WIDTH):
                directions[i + j] = result[j]
