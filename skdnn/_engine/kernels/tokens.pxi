# What a transformer does to one row. Sizes here need not fill whole vectors.
from libc.math cimport INFINITY, sqrtf


cdef void normalise_row(const float* x, float* y, Py_ssize_t size, float epsilon) noexcept nogil:
    """y = (x − mean) / √(variance + epsilon). They may be one row."""
    cdef Py_ssize_t whole = size - size % LANES, i
    cdef vec sums = splat(0), deviation
    cdef float mean, total = 0, factor
    for i from 0 <= i < whole by LANES:
        sums += load(x + i)
    for i in range(whole, size):
        total += x[i]
    mean, sums, total = (total + sum_lanes(sums)) / size, splat(0), 0
    for i from 0 <= i < whole by LANES:
        deviation = load(x + i) - splat(mean)
        sums = multiply_add(deviation, deviation, sums)
    for i in range(whole, size):
        total += (x[i] - mean) * (x[i] - mean)
    total = (total + sum_lanes(sums)) / size
    # A variance that overflows gives NaN, which callers report, and not a row of zeros.
    factor = 1 / sqrtf(total + epsilon) + 0 * total
    for i from 0 <= i < whole by LANES:
        store(y + i, (load(x + i) - splat(mean)) * splat(factor))
    for i in range(whole, size):
        y[i] = (x[i] - mean) * factor


cdef float exponentiate_row(float* row, Py_ssize_t size) noexcept nogil:
    """Replace x by exp(x − max x), and return the sum, which a softmax would divide by."""
    cdef float lanes[LANES]
    cdef vec largest = splat(-INFINITY), total = splat(0), power
    cdef Py_ssize_t i
    for i in range(size, count_vectors(size) * LANES):
        row[i] = -INFINITY
    for i from 0 <= i < size by LANES:
        largest = maximum(largest, load(row + i))
    store(lanes, largest)
    for i in range(1, LANES):
        lanes[0] = max(lanes[0], lanes[i])
    for i from 0 <= i < size by LANES:
        power = exponential(load(row + i) - splat(lanes[0]))
        store(row + i, power)
        total += power
    return sum_lanes(total)
