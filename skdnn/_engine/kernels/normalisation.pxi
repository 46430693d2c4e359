# The passes over a tensor that batch normalisation makes. Each takes a band of columns at a time,
# whose constants and sums stay in registers.
from libc.math cimport INFINITY

from skdnn._engine.kernels.contracts cimport Rescaling, WeightedRows

cdef enum:
    BAND_VECTORS = 4

cdef enum Pass:
    RESCALE
    ADD_RESCALED
    SUM_MOMENTS
    SUM_GRADIENTS


# What a pass reads and writes. It uses only some of them.
cdef struct Operands:
    WeightedRows rows
    Rescaling rescaling
    const float* x
    const float* dy
    float* out
    float* sums
    float* product_sums


cdef inline void pass_over_band(Operands o, Py_ssize_t first, int width, Pass kind) noexcept nogil:
    """`width` and `kind` are constants."""
    cdef vec centers[BAND_VECTORS]
    cdef vec factors[BAND_VECTORS]
    cdef vec offsets[BAND_VECTORS]
    cdef vec sums[BAND_VECTORS]
    cdef vec product_sums[BAND_VECTORS]
    cdef vec floor = splat(0 if o.rescaling.rectifies else -INFINITY), weight, centered, term, y
    cdef Py_ssize_t sample, column, i = first, _
    cdef int j
    for j in range(width):
        column = first + j * LANES
        centers[j] = load(o.rescaling.center + column)
        factors[j] = splat(0) if kind == SUM_MOMENTS else load(o.rescaling.factor + column)
        offsets[j] = splat(0) if kind == SUM_MOMENTS else load(o.rescaling.offset + column)
    for sample in range(o.rows.count):
        weight = splat(o.rows.weights[sample] if o.rows.weights else 1)
        for j in range(width):
            sums[j] = product_sums[j] = splat(0)
        for _ in range(o.rows.pixels):
            for j in range(width):
                column = i + j * LANES
                term = centered = load(o.x + column) - centers[j]
                y = multiply_add(centered, factors[j], offsets[j])
                if kind == RESCALE:
                    store(o.out + column, maximum(floor, weight * y))
                elif kind == ADD_RESCALED:
                    store(o.out + column, load(o.out + column) + maximum(floor, weight * y))
                elif kind == SUM_GRADIENTS:
                    term = if_greater(y, floor, load(o.dy + column), splat(0))
                    store(o.out + column, term * factors[j])
                sums[j] += term
                product_sums[j] += term * centered
            i += o.rows.stride
        for j in range(width if kind in (SUM_MOMENTS, SUM_GRADIENTS) else 0):
            column = first + j * LANES
            store(o.sums + column, load(o.sums + column) + weight * sums[j])
            store(o.product_sums + column, load(o.product_sums + column) + weight * product_sums[j])


cdef inline void pass_over(Operands o, Pass kind) noexcept nogil:
    cdef Py_ssize_t first, left
    for first from 0 <= first < o.rows.stride by BAND_VECTORS * LANES:
        left = (o.rows.stride - first) // LANES
        if left == 1:
            pass_over_band(o, first, 1, kind)
        elif left == 2:
            pass_over_band(o, first, 2, kind)
        elif left == 3:
            pass_over_band(o, first, 3, kind)
        else:
            pass_over_band(o, first, BAND_VECTORS, kind)


cdef void rescale_columns(
    const WeightedRows* rows, const Rescaling* rescaling, const float* x, float* y, bint adds
) noexcept nogil:
    """Write the rescaled x to y, or add it, times each sample's weight."""
    cdef Operands operands = Operands(rows[0], rescaling[0], x, NULL, y, NULL, NULL)
    if adds:
        pass_over(operands, ADD_RESCALED)
    else:
        pass_over(operands, RESCALE)


cdef void add_moments(
    const WeightedRows* rows, const float* x, const float* center, float* sums, float* squares
) noexcept nogil:
    """For each column add Σ w·(x - center) and Σ w·(x - center)²."""
    cdef Rescaling centering = Rescaling(center, NULL, NULL, False)
    pass_over(Operands(rows[0], centering, x, NULL, NULL, sums, squares), SUM_MOMENTS)


cdef void rescale_backward(
    const WeightedRows* rows, const Rescaling* rescaling, const float* x, const float* dy,
    float* dx, float* offset_gradients, float* factor_gradients,
) noexcept nogil:
    """Write dx, and add to the other two."""
    pass_over(
        Operands(rows[0], rescaling[0], x, dy, dx, offset_gradients, factor_gradients),
        SUM_GRADIENTS,
    )
