# Winograd's transforms, along lines and over squares. Each "from" is the adjoint of its "to".
# Pixels beyond an image's edges count as zeros. Where tiles overlap, their shares add up.
from skdnn._engine.kernels.contracts cimport WINOGRAD_POINTS, Squares, Tiling, Transform


# A tile's extent in one direction, in pixels from its `start`.
cdef struct Extent:
    Py_ssize_t start
    unsigned int inside, shared  # a bit for each pixel: in the image; in the tile before too


cdef inline Extent extent_of(
    const Transform* t, Py_ssize_t tile, Py_ssize_t margin, Py_ssize_t length
) noexcept nogil:
    cdef Py_ssize_t start = tile * t.hop - margin
    cdef unsigned int before = (1 << min(max(0, -start), t.span)) - 1
    cdef unsigned int inside = ((1 << min(max(0, length - start), t.span)) - 1) & ~before
    return Extent(start, inside, (1 << (t.span - t.hop)) - 1 if tile > 0 else 0)


cdef inline bint has_share(int pixel, int term) noexcept nogil:
    """The terms are 0, the even and the odd part at a, the same at b, and infinity."""
    if term == 5:
        return pixel > 0
    return pixel < 5 and pixel % 2 == (term == 2 or term == 4)


cdef struct Shares:
    vec of[WINOGRAD_POINTS][WINOGRAD_POINTS]  # [pixel][term]


cdef inline void fill_shares(const Transform* t, Shares* shares) noexcept nogil:
    """Both parts at ±a are read from the column of +a, and so too for b."""
    cdef int pixel, term
    for pixel in range(WINOGRAD_POINTS):
        for term in range(WINOGRAD_POINTS):
            if has_share(pixel, term):
                shares.of[pixel][term] = splat(t.matrix[pixel][term - (term == 2 or term == 4)])


cdef inline void line_to_points(
    const Shares* shares, unsigned int inside, const float* pixels, Py_ssize_t stride,
    float* points, Py_ssize_t point_stride,
) noexcept nogil:
    cdef vec terms[WINOGRAD_POINTS]
    cdef vec x
    cdef int pixel, term
    for term in range(WINOGRAD_POINTS):
        terms[term] = splat(0)
    for pixel in range(WINOGRAD_POINTS):
        if inside >> pixel & 1:
            x = load(pixels + pixel * stride)
            for term in range(WINOGRAD_POINTS):
                if has_share(pixel, term):
                    terms[term] = multiply_add(shares.of[pixel][term], x, terms[term])
    terms[1], terms[2] = terms[1] + terms[2], terms[1] - terms[2]
    terms[3], terms[4] = terms[3] + terms[4], terms[3] - terms[4]
    for term in range(WINOGRAD_POINTS):
        store(points + term * point_stride, terms[term])


cdef inline void line_from_points(
    const Shares* shares, unsigned int inside, unsigned int added, vec origin, const float* points,
    Py_ssize_t point_stride, float* pixels, Py_ssize_t stride,
) noexcept nogil:
    """The `added` pixels start from what they hold, and the others from `origin`."""
    cdef vec terms[WINOGRAD_POINTS]
    cdef vec total
    cdef int pixel, term
    for term in range(WINOGRAD_POINTS):
        terms[term] = load(points + term * point_stride)
    terms[1], terms[2] = terms[1] + terms[2], terms[1] - terms[2]
    terms[3], terms[4] = terms[3] + terms[4], terms[3] - terms[4]
    for pixel in range(WINOGRAD_POINTS):
        if inside >> pixel & 1:
            total = load(pixels + pixel * stride) if added >> pixel & 1 else origin
            for term in range(WINOGRAD_POINTS):
                if has_share(pixel, term):
                    total = multiply_add(shares.of[pixel][term], terms[term], total)
            store(pixels + pixel * stride, total)


cdef void to_points(const Tiling* tiling, const float* pixels, float* points) noexcept nogil:
    cdef Tiling t = tiling[0]
    cdef Py_ssize_t line, tile, channel
    cdef Extent x
    cdef Shares shares
    fill_shares(&t.transform, &shares)
    for line in range(t.lines):
        for tile in range(t.tiles):
            x = extent_of(&t.transform, tile, t.margin, t.width)
            for channel from 0 <= channel < t.stride by LANES:
                line_to_points(
                    &shares, x.inside,
                    pixels + (line * t.width + x.start) * t.stride + channel, t.stride,
                    points + channel, t.point_stride,
                )
            points += t.stride


cdef void from_points(
    const Tiling* tiling, const float* points, const float* bias, float* pixels
) noexcept nogil:
    """Overwrite the pixels. `bias` may be NULL."""
    cdef Tiling t = tiling[0]
    cdef Py_ssize_t line, tile, channel
    cdef Extent x
    cdef Shares shares
    fill_shares(&t.transform, &shares)
    for line in range(t.lines):
        for tile in range(t.tiles):
            x = extent_of(&t.transform, tile, t.margin, t.width)
            for channel from 0 <= channel < t.stride by LANES:
                line_from_points(
                    &shares, x.inside, x.shared, load(bias + channel) if bias else splat(0),
                    points + channel, t.point_stride,
                    pixels + (line * t.width + x.start) * t.stride + channel, t.stride,
                )
            points += t.stride


cdef inline Py_ssize_t locate_square(
    const Squares* s, Py_ssize_t square, Extent* y, Extent* x
) noexcept nogil:
    """Return the offset of its corner, which may lie outside the image."""
    cdef Py_ssize_t band = square // s.across
    y[0] = extent_of(&s.transform, band % s.down, s.top, s.height)
    x[0] = extent_of(&s.transform, square % s.across, s.left, s.width)
    return ((band // s.down * s.height + y.start) * s.width + x.start) * s.stride


# Squares visit an image in an order that the processor cannot foresee. A cursor runs through it a
# band ahead of them, `step` floats for each vector of each square.
cdef struct Cursor:
    const float* place
    Py_ssize_t step


cdef inline Cursor cursor_ahead(const Squares* s, const float* pixels) noexcept nogil:
    cdef Py_ssize_t area = s.height * s.width, count = s.down * s.across
    cdef Py_ssize_t lead = (s.transform.span + 1) * s.width
    return Cursor(
        pixels + (s.first * area // count + lead) * s.stride, LANES * area // count * (count > 1)
    )


cdef inline void advance(Cursor* cursor) noexcept nogil:
    cdef Py_ssize_t i
    for i from 0 <= i < cursor.step by CACHE_LINE:
        prefetch_to_read(cursor.place + i)
    cursor.place += cursor.step


cdef void squares_to_points(
    const Squares* squares, const float* pixels, float* points
) noexcept nogil:
    cdef Squares s = squares[0]
    cdef vec halfway[WINOGRAD_POINTS][WINOGRAD_POINTS]  # [line][point across]
    cdef Py_ssize_t square, corner, channel, i
    cdef Extent y, x
    cdef Shares shares
    cdef Cursor ahead = cursor_ahead(&s, pixels)
    fill_shares(&s.transform, &shares)
    for square in range(s.first, s.first + s.count):
        corner = locate_square(&s, square, &y, &x)
        for channel from 0 <= channel < s.size by LANES:
            advance(&ahead)
            for i in range(s.transform.span):
                if y.inside >> i & 1:
                    line_to_points(
                        &shares, x.inside, pixels + corner + i * s.width * s.stride + channel,
                        s.stride, <float*>halfway[i], LANES,
                    )
            for i in range(WINOGRAD_POINTS):
                line_to_points(
                    &shares, y.inside, <float*>&halfway[0][i], WINOGRAD_POINTS * LANES,
                    points + i * s.point_stride + channel, WINOGRAD_POINTS * s.point_stride,
                )
        points += s.size


cdef void squares_from_points(
    const Squares* squares, const float* points, const float* bias, float* pixels, bint adds
) noexcept nogil:
    """Overwrite the pixels, or add to them. `bias` may be NULL."""
    cdef Squares s = squares[0]
    cdef vec halfway[WINOGRAD_POINTS][WINOGRAD_POINTS]  # [line][point across]
    cdef vec origin
    cdef Py_ssize_t square, corner, channel, i
    cdef Extent y, x
    cdef Shares shares
    cdef Cursor ahead = cursor_ahead(&s, pixels)
    fill_shares(&s.transform, &shares)
    for square in range(s.first, s.first + s.count):
        corner = locate_square(&s, square, &y, &x)
        for channel from 0 <= channel < s.size by LANES:
            advance(&ahead)
            origin = load(bias + channel) if bias else splat(0)
            for i in range(WINOGRAD_POINTS):
                line_from_points(
                    &shares, y.inside, 0, splat(0), points + i * s.point_stride + channel,
                    WINOGRAD_POINTS * s.point_stride, <float*>&halfway[0][i],
                    WINOGRAD_POINTS * LANES,
                )
            for i in range(s.transform.span):
                if y.inside >> i & 1:
                    line_from_points(
                        &shares, x.inside, x.inside if adds or y.shared >> i & 1 else x.shared,
                        origin, <float*>halfway[i], LANES,
                        pixels + corner + i * s.width * s.stride + channel, s.stride,
                    )
        points += s.size
