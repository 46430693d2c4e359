# The two passes over a tensor that batch normalisation makes, forward and backward alike.
from skdnn._engine.kernels.contracts cimport WeightedRows


cdef void add_moments(
    const WeightedRows* rows, const float* a, const float* a_center, const float* b,
    const float* b_center, float* sums, float* product_sums,
) noexcept nogil:
    """For each column add Σ w·(a - a_center) and Σ w·(a - a_center)·(b - b_center).

    A NULL `a_center` is zero.
    """
    cdef Py_ssize_t sample, pixel, column, i
    cdef vec weight, left, left_center, total, product_total
    for sample in range(rows.count):
        weight = splat(rows.weights[sample] if rows.weights else 1)
        for column from 0 <= column < rows.stride by LANES:
            left_center = load(a_center + column) if a_center else splat(0)
            total = product_total = splat(0)
            for pixel in range(rows.pixels):
                i = (sample * rows.pixels + pixel) * rows.stride + column
                left = load(a + i) - left_center
                total += left
                product_total += left * (load(b + i) - load(b_center + column))
            store(sums + column, load(sums + column) + weight * total)
            store(product_sums + column, load(product_sums + column) + weight * product_total)


cdef void rescale_columns(
    const WeightedRows* rows, const float* x, const float* center, const float* factor,
    const float* offset, float* y, bint adds,
) noexcept nogil:
    """Write w·((x - center)·factor + offset) to y, or add it. NULL arrays are zeros."""
    cdef Py_ssize_t stride = rows.stride, sample, column, i = 0, _
    cdef vec weight, value
    for sample in range(rows.count):
        weight = splat(rows.weights[sample] if rows.weights else 1)
        for _ in range(rows.pixels):
            for column from 0 <= column < stride by LANES:
                value = load(x + i) - load(center + column) if center else load(x + i)
                value = weight * multiply_add(
                    value, load(factor + column), load(offset + column) if offset else splat(0)
                )
                store(y + i, load(y + i) + value if adds else value)
                i += LANES
