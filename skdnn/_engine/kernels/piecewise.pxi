# Piecewise-linear features. The parameters are each bin's increments, and their running sums are
# the knots, [bin + 1][feature_stride]. A value's position counts the bins below it.
from skdnn._engine.kernels.contracts cimport PIECEWISE_FEATURES, Bins


cdef void locate_in_bins(const Bins* bins, float* rows, Py_ssize_t count) noexcept nogil:
    """Replace each value by its position.

    Adding up the share of each bin that a value has passed needs no search and no branch.
    """
    cdef Py_ssize_t stride = bins.stride, column, row, i, j
    cdef vec values[4]  # rows side by side share their loads
    cdef vec positions[4]
    cdef vec share
    for column from 0 <= column < bins.n_columns by LANES:
        for row in range(0, count, 4):
            for j in range(4):
                values[j] = load(rows + min(row + j, count - 1) * stride + column)
                positions[j] = splat(0)
            for i from column <= i < bins.n_bins * stride by stride:
                for j in range(4):
                    share = (values[j] - load(bins.starts + i)) * load(bins.inverse_widths + i)
                    positions[j] += minimum(maximum(share, splat(0)), splat(1))  # NaN adds zero
            for j in range(4):
                store(rows + min(row + j, count - 1) * stride + column, positions[j])


cdef void sum_increments(const Bins* bins, const float* increments, float* knots) noexcept nogil:
    """The knots of features that are zero at zero."""
    cdef Py_ssize_t stride = bins.feature_stride, column, i, end = bins.n_bins * stride
    cdef vec knot
    for column from 0 <= column < stride by LANES:
        knot = splat(0)
        for i from column <= i < end by stride:
            knot -= load(bins.origins + i) * load(increments + i)
        store(knots + column, knot)
        for i from column <= i < end by stride:
            knot += load(increments + i)
            store(knots + i + stride, knot)


cdef void spread_to_increments(
    const Bins* bins, const float* knot_gradients, float* gradients
) noexcept nogil:
    """The adjoint of `sum_increments`."""
    cdef Py_ssize_t stride = bins.feature_stride, column, i, end = bins.n_bins * stride
    cdef vec above
    for column from 0 <= column < stride by LANES:
        above = splat(0)
        for i from end - stride + column >= i >= 0 by stride:
            above += load(knot_gradients + i + stride)
            store(gradients + i, above)
        above += load(knot_gradients + column)
        for i from column <= i < end by stride:
            store(gradients + i, load(gradients + i) - load(bins.origins + i) * above)


cdef inline Py_ssize_t knot_below(
    const Bins* bins, Py_ssize_t column, float position, float* fraction
) noexcept nogil:
    cdef int bin = min(<int>position, <int>bins.n_bins - 1)
    fraction[0] = position - bin
    return bin * bins.feature_stride + column * PIECEWISE_FEATURES


cdef void interpolate(
    const Bins* bins, const float* positions, const float* knots, float* features
) noexcept nogil:
    cdef Bins b = bins[0]
    cdef Py_ssize_t column, i
    cdef const float* below
    cdef float fraction
    cdef float result[PIECEWISE_FEATURES]  # a local array lets the compiler use one short vector
    for column in range(b.n_columns):
        below = knots + knot_below(&b, column, positions[column], &fraction)
        for i in range(PIECEWISE_FEATURES):
            result[i] = below[i] + fraction * (below[b.feature_stride + i] - below[i])
        for i in range(PIECEWISE_FEATURES):
            features[column * PIECEWISE_FEATURES + i] = result[i]


cdef void spread_to_knots(
    const Bins* bins, const float* positions, const float* feature_gradients, float* gradients
) noexcept nogil:
    """The adjoint of `interpolate`. It adds to the knots' gradients."""
    cdef Bins b = bins[0]
    cdef Py_ssize_t column, i
    cdef float* below
    cdef float fraction
    cdef float incoming[PIECEWISE_FEATURES]
    for column in range(b.n_columns):
        below = gradients + knot_below(&b, column, positions[column], &fraction)
        for i in range(PIECEWISE_FEATURES):
            incoming[i] = feature_gradients[column * PIECEWISE_FEATURES + i]
        for i in range(PIECEWISE_FEATURES):
            below[i] += (1 - fraction) * incoming[i]
        for i in range(PIECEWISE_FEATURES):
            below[b.feature_stride + i] += fraction * incoming[i]
