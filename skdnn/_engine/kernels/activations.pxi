# An elementwise activation is one function that returns its value and gives its slope.
from skdnn._engine.kernels.contracts cimport ActivationKind


cdef inline vec sigmoid(vec x, vec* slope) noexcept nogil:
    cdef vec y = logistic(x)
    slope[0] = y * (splat(1) - y)
    return y


cdef inline vec hyperbolic_tangent(vec x, vec* slope) noexcept nogil:
    cdef vec growth = exp_plus(x + x, -1)
    cdef vec y = growth / (growth + splat(2))
    slope[0] = splat(1) - y * y
    return y


cdef inline vec leaky_relu(vec x, vec negative_slope, vec* slope) noexcept nogil:
    slope[0] = if_greater(x, splat(0), splat(1), negative_slope)
    return x * slope[0]


cdef inline vec relu(vec x, vec* slope) noexcept nogil:
    slope[0] = if_greater(x, splat(0), splat(1), splat(0))
    return maximum(splat(0), x)


cdef inline vec elu(vec x, float scale, float alpha, vec* slope) noexcept nogil:
    cdef vec negative = splat(scale * alpha) * exp_plus(x, -1)
    slope[0] = if_greater(x, splat(0), splat(scale), negative + splat(scale * alpha))
    return if_greater(x, splat(0), splat(scale) * x, negative)


cdef inline vec gelu(vec x, vec* slope) noexcept nogil:
    cdef vec density
    cdef vec share = normal_cdf(x, &density)
    slope[0] = multiply_add(x, density, share)
    return x * share


cdef inline vec silu(vec x, vec* slope) noexcept nogil:
    cdef vec share = logistic(x)
    slope[0] = multiply_add(x * share, splat(1) - share, share)
    return x * share


cdef void activate(
    ActivationKind kind, float negative_slope, float* values, float* slopes, Py_ssize_t size
) noexcept nogil:
    """Activate the values in place, and record the slopes unless that pointer is NULL."""
    cdef Py_ssize_t i
    cdef vec x, slope = splat(1)
    for i from 0 <= i < size by LANES:
        x = load(values + i)
        if kind == ActivationKind.RELU:
            x = relu(x, &slope)
        elif kind == ActivationKind.LEAKY_RELU:
            x = leaky_relu(x, splat(negative_slope), &slope)
        elif kind == ActivationKind.SIGMOID:
            x = sigmoid(x, &slope)
        elif kind == ActivationKind.TANH:
            x = hyperbolic_tangent(x, &slope)
        elif kind == ActivationKind.ELU:
            x = elu(x, 1, 1, &slope)
        elif kind == ActivationKind.SELU:
            x = elu(x, 1.0507009873554805, 1.6732632423543772, &slope)
        elif kind == ActivationKind.GELU:
            x = gelu(x, &slope)
        elif kind == ActivationKind.SILU:
            x = silu(x, &slope)
        store(values + i, x)
        if slopes:
            store(slopes + i, slope)


cdef void prelu_forward(
    const float* slopes, const float* x, float* y, Py_ssize_t rows, Py_ssize_t stride
) noexcept nogil:
    cdef Py_ssize_t row, column, i
    cdef vec slope
    for row in range(rows):
        for column from 0 <= column < stride by LANES:
            i = row * stride + column
            store(y + i, leaky_relu(load(x + i), load(slopes + column), &slope))


cdef void prelu_backward(
    const float* slopes, const float* x, const float* dy, float* dx, float* slope_gradients,
    Py_ssize_t rows, Py_ssize_t stride,
) noexcept nogil:
    """Write dx and add to the slopes' gradients."""
    cdef Py_ssize_t row, column, i
    cdef vec slope, total
    for column from 0 <= column < stride by LANES:
        total = load(slope_gradients + column)
        for row in range(rows):
            i = row * stride + column
            leaky_relu(load(x + i), load(slopes + column), &slope)
            total = multiply_add(minimum(splat(0), load(x + i)), load(dy + i), total)
            store(dx + i, slope * load(dy + i))
        store(slope_gradients + column, total)


# Maxout's pieces are neighbours. The compiler vectorises these loops when `pieces` is a constant,
# so the usual two get a call of their own.
cdef inline void take_largest(
    const float* x, float* y, Py_ssize_t units, Py_ssize_t pieces
) noexcept nogil:
    cdef Py_ssize_t unit, piece
    cdef float largest
    for unit in range(units):
        largest = x[unit * pieces]
        for piece in range(1, pieces):
            largest = max(largest, x[unit * pieces + piece])
        y[unit] = largest


cdef inline void give_to_largest(
    const float* x, const float* dy, float* dx, Py_ssize_t units, Py_ssize_t pieces
) noexcept nogil:
    cdef Py_ssize_t unit
    cdef int piece, winner
    cdef float largest, gradient
    for unit in range(units):
        largest, winner, gradient = x[unit * pieces], 0, dy[unit]
        for piece in range(1, pieces):
            winner = piece if x[unit * pieces + piece] > largest else winner
            largest = max(largest, x[unit * pieces + piece])
        for piece in range(pieces):
            dx[unit * pieces + piece] = gradient if piece == winner else 0


cdef void maxout_forward(
    const float* x, float* y, Py_ssize_t units, Py_ssize_t pieces
) noexcept nogil:
    if pieces == 2:
        take_largest(x, y, units, 2)
    else:
        take_largest(x, y, units, pieces)


cdef void maxout_backward(
    const float* x, const float* dy, float* dx, Py_ssize_t units, Py_ssize_t pieces
) noexcept nogil:
    if pieces == 2:
        give_to_largest(x, dy, dx, units, 2)
    else:
        give_to_largest(x, dy, dx, units, pieces)
