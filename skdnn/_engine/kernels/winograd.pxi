# Winograd's transforms along a line of pixels. Each of the two is the other's adjoint.
from skdnn._engine.kernels.contracts cimport WINOGRAD_POINTS, Tiling


cdef void to_points(const Tiling* tiling, const float* pixels, float* points) noexcept nogil:
    """Pixels beyond the ends of a line count as zeros."""
    cdef Py_ssize_t stride = tiling.stride, point_stride = tiling.point_stride
    cdef Py_ssize_t line, tile, start, first, last, channel, pixel, point
    cdef vec sums[WINOGRAD_POINTS]
    cdef vec x
    for line in range(tiling.lines):
        for tile in range(tiling.tiles):
            start = tile * tiling.hop - tiling.margin
            first, last = max(0, -start), min(tiling.span, tiling.width - start)
            start += line * tiling.width
            for channel from 0 <= channel < stride by LANES:
                for point in range(WINOGRAD_POINTS):
                    sums[point] = splat(0)
                for pixel in range(first, last):
                    x = load(pixels + (start + pixel) * stride + channel)
                    for point in range(WINOGRAD_POINTS):
                        sums[point] = multiply_add(
                            splat(tiling.matrix[pixel][point]), x, sums[point]
                        )
                for point in range(WINOGRAD_POINTS):
                    store(points + point * point_stride + channel, sums[point])
            points += stride


cdef void from_points(
    const Tiling* tiling, const float* points, const float* bias, float* pixels
) noexcept nogil:
    """Overwrite the pixels. Where tiles overlap, their shares add up. `bias` may be NULL."""
    cdef Py_ssize_t stride = tiling.stride, point_stride = tiling.point_stride
    cdef Py_ssize_t line, tile, start, first, last, overlap, channel, pixel, point
    cdef vec values[WINOGRAD_POINTS]
    cdef vec origin, total
    cdef float* target
    for line in range(tiling.lines):
        for tile in range(tiling.tiles):
            start = tile * tiling.hop - tiling.margin
            first, last = max(0, -start), min(tiling.span, tiling.width - start)
            overlap = tiling.span - tiling.hop if tile > 0 else 0
            start += line * tiling.width
            for channel from 0 <= channel < stride by LANES:
                origin = load(bias + channel) if bias else splat(0)
                for point in range(WINOGRAD_POINTS):
                    values[point] = load(points + point * point_stride + channel)
                for pixel in range(first, last):
                    target = pixels + (start + pixel) * stride + channel
                    total = load(target) if pixel < overlap else origin
                    for point in range(WINOGRAD_POINTS):
                        total = multiply_add(
                            splat(tiling.matrix[pixel][point]), values[point], total
                        )
                    store(target, total)
            points += stride
