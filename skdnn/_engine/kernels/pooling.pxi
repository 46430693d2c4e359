# Pooling of one sample, with vectors along the channels. The memo is shaped like the output and
# holds what the backward pass needs: the winner's place for max, and 1 / norm for L2.
from libc.string cimport memset

from skdnn._engine.kernels.contracts cimport PoolingKind, Windows


cdef inline vec pool_window(const Windows* w, const float* corner, vec* memo) noexcept nogil:
    cdef Py_ssize_t row, column
    cdef vec x, place = splat(0)
    cdef vec result = load(corner) if w.kind == PoolingKind.MAX else splat(0)
    memo[0] = splat(0)
    if w.rectifies:  # zero competes first, from a place that no gradient goes to
        result, memo[0] = splat(0), splat(-1)
    for row in range(w.height):
        for column in range(w.width):
            x = load(corner + (row * w.input_width + column) * w.stride)
            if w.kind == PoolingKind.MAX:
                memo[0] = if_greater(x, result, place, memo[0])
                result = maximum(result, x)
                place = from_bits(to_bits(place) + 1U)
            elif w.kind == PoolingKind.L2:
                result = multiply_add(x, x, result)
            else:
                result += x
    if w.kind == PoolingKind.L2:
        result = square_root(result)
        memo[0] = if_greater(result, splat(0), splat(1) / result, splat(0))
    elif w.kind == PoolingKind.AVERAGE:
        result *= splat(1.0 / (w.height * w.width))
    return result


cdef inline void unpool_window(
    const Windows* w, const float* x, vec memo, vec dy, float* dx, bint adds
) noexcept nogil:
    cdef Py_ssize_t row, column, offset
    cdef vec share = dy * splat(1.0 / (w.height * w.width)) if w.kind == PoolingKind.AVERAGE else dy
    for row in range(w.height):
        for column in range(w.width):
            offset = (row * w.input_width + column) * w.stride
            if w.kind == PoolingKind.MAX:
                share = if_bits_equal(to_bits(memo), row * w.width + column, dy)
            elif w.kind == PoolingKind.L2:
                share = dy * memo * load(x + offset)
            store(dx + offset, load(dx + offset) + share if adds else share)


cdef inline Py_ssize_t window_corner(
    const Windows* w, Py_ssize_t row, Py_ssize_t column
) noexcept nogil:
    return (row * w.vertical_step * w.input_width + column * w.horizontal_step) * w.stride


cdef inline void pool_all(Windows w, const float* x, float* y, float* memos) noexcept nogil:
    cdef Py_ssize_t row, column, channel, i = 0
    cdef vec memo
    for row in range(w.output_height):
        for column in range(w.output_width):
            for channel from 0 <= channel < w.stride by LANES:
                store(y + i, pool_window(&w, x + window_corner(&w, row, column) + channel, &memo))
                if memos:
                    store(memos + i, memo)
                i += LANES


cdef inline void unpool_all(
    Windows w, const float* x, const float* memos, const float* dy, float* dx
) noexcept nogil:
    cdef Py_ssize_t row, column, channel, corner, i = 0
    cdef bint overlaps = w.vertical_step < w.height or w.horizontal_step < w.width
    cdef Py_ssize_t pixels = w.input_height * w.input_width
    if overlaps or w.output_height * w.height * w.output_width * w.width < pixels:
        memset(dx, 0, pixels * w.stride * sizeof(float))
    for row in range(w.output_height):
        for column in range(w.output_width):
            for channel from 0 <= channel < w.stride by LANES:
                corner = window_corner(&w, row, column) + channel
                unpool_window(&w, x + corner, load(memos + i), load(dy + i), dx + corner, overlaps)
                i += LANES


cdef inline bint is_usual(const Windows* w) noexcept nogil:
    return w.kind == PoolingKind.MAX and w.height == 2 and w.width == 2


cdef inline Windows as_usual(Windows w) noexcept nogil:
    """The same windows, spelt as constants so that their loops unroll."""
    w.kind, w.height, w.width = PoolingKind.MAX, 2, 2
    return w


cdef void pool_forward(const Windows* w, const float* x, float* y, float* memos) noexcept nogil:
    """`memos` may be NULL."""
    if is_usual(w):
        pool_all(as_usual(w[0]), x, y, memos)
    else:
        pool_all(w[0], x, y, memos)


cdef void pool_backward(
    const Windows* w, const float* x, const float* memos, const float* dy, float* dx
) noexcept nogil:
    """Only L2 pooling reads x."""
    if is_usual(w):
        unpool_all(as_usual(w[0]), x, memos, dy, dx)
    else:
        unpool_all(w[0], x, memos, dy, dx)
