# The passes over a tensor that batch normalisation makes.
from skdnn._engine.kernels.contracts cimport Rescaling, WeightedRows

cdef enum:
    SUMMED_VECTORS = 16  # columns are summed side by side, so that memory is read in its order


cdef inline vec rescale(const Rescaling* r, vec x, Py_ssize_t column) noexcept nogil:
    x -= load(r.center + column)
    return multiply_add(x, load(r.factor + column), load(r.offset + column))


cdef void rescale_columns(
    const WeightedRows* rows, const Rescaling* rescaling, const float* x, float* y, bint adds
) noexcept nogil:
    """Write the rescaled x to y, or add it, times each sample's weight."""
    cdef Rescaling r = rescaling[0]
    cdef Py_ssize_t stride = rows.stride, pixels = rows.pixels, sample, column, i = 0, _
    cdef vec weight, value
    for sample in range(rows.count):
        weight = splat(rows.weights[sample] if rows.weights else 1)
        for _ in range(pixels):
            for column from 0 <= column < stride by LANES:
                value = weight * rescale(&r, load(x + i), column)
                value = maximum(splat(0), value) if r.rectifies else value
                store(y + i, load(y + i) + value if adds else value)
                i += LANES


cdef inline void sum_columns(
    WeightedRows rows, Rescaling r, const float* x, const float* dy, float* dx, float* sums,
    float* product_sums, bint backward,
) noexcept nogil:
    cdef vec totals[2][SUMMED_VECTORS]
    cdef vec weight, centered, term
    cdef Py_ssize_t sample, first, count, pixel, j, column, i
    for sample in range(rows.count):
        weight = splat(rows.weights[sample] if rows.weights else 1)
        for first from 0 <= first < rows.stride by SUMMED_VECTORS * LANES:
            count = min(SUMMED_VECTORS, (rows.stride - first) // LANES)
            for j in range(count):
                totals[0][j] = totals[1][j] = splat(0)
            for pixel in range(sample * rows.pixels, (sample + 1) * rows.pixels):
                for j in range(count):
                    column = first + j * LANES
                    i = pixel * rows.stride + column
                    term = centered = load(x + i) - load(r.center + column)
                    if backward:
                        term = load(dy + i)
                        if r.rectifies:
                            term = if_greater(
                                rescale(&r, load(x + i), column), splat(0), term, splat(0)
                            )
                        store(dx + i, term * load(r.factor + column))
                    totals[0][j] += term
                    totals[1][j] += term * centered
            for j in range(count):
                column = first + j * LANES
                store(sums + column, load(sums + column) + weight * totals[0][j])
                store(product_sums + column, load(product_sums + column) + weight * totals[1][j])


cdef void add_moments(
    const WeightedRows* rows, const float* x, const float* center, float* sums, float* squares
) noexcept nogil:
    """For each column add Σ w·(x - center) and Σ w·(x - center)²."""
    cdef Rescaling centering = Rescaling(center, NULL, NULL, False)
    sum_columns(rows[0], centering, x, NULL, NULL, sums, squares, False)


cdef void rescale_backward(
    const WeightedRows* rows, const Rescaling* rescaling, const float* x, const float* dy,
    float* dx, float* offset_gradients, float* factor_gradients,
) noexcept nogil:
    """Write dx, and add to the other two."""
    sum_columns(rows[0], rescaling[0], x, dy, dx, offset_gradients, factor_gradients, True)
