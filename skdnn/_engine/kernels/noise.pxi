# Random multipliers for one sample. Each kernel works in place and records them as slopes.
from libc.stdint cimport uint32_t


cdef inline vec uniform(uint32_t key, uint32_t position) noexcept nogil:
    """Draws from [0, 1) for the positions from `position` on, by MurmurHash3's finaliser."""
    cdef bitvec bits = (lane_numbers() + position) * 0x9E3779B9U + key
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6BU
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35U
    return from_bits((bits >> 9) | 0x3F800000U) - splat(1)


cdef void drop_out(
    uint32_t key, float rate, float* values, float* slopes, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    cdef vec slope
    for i from 0 <= i < size by LANES:
        slope = if_greater(splat(rate), uniform(key, i), splat(0), splat(1 / (1 - rate)))
        store(values + i, load(values + i) * slope)
        store(slopes + i, slope)


cdef void rectify_randomly(
    uint32_t key, float lower, float upper, float* values, float* slopes, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    cdef vec drawn, slope
    for i from 0 <= i < size by LANES:
        drawn = multiply_add(uniform(key, i), splat(upper - lower), splat(lower))
        store(values + i, leaky_relu(load(values + i), drawn, &slope))
        store(slopes + i, slope)
