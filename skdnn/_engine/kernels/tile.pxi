# The register tile, on which all the speed rests, and the loops that lay tiles over a product.
from skdnn._engine.kernels.contracts cimport Product

cdef extern from *:
    """
    /* Sums, one row of B and one value of A must fit the registers: 32 with AVX-512, else 16. */
    enum { WIDEST_TILE = LANES == 16 ? 4 : 2, WIDEST_TILE_HEIGHT = 6, TILE_HEIGHT = 8 };
    """
    enum:
        WIDEST_TILE  # vectors
        WIDEST_TILE_HEIGHT
        TILE_HEIGHT


cdef inline void multiply_tile(
    const Product* p, Py_ssize_t row, Py_ssize_t column, int height, int width, bint paired
) noexcept nogil:
    """Compute `height` rows by `width` vectors of C. The last three arguments are constants."""
    cdef vec sums[TILE_HEIGHT][WIDEST_TILE]
    cdef vec right[WIDEST_TILE]
    cdef vec left
    cdef const float* a[TILE_HEIGHT]
    cdef const float* b = p.b + column
    cdef Py_ssize_t stride = p.c_stride, corner = row * p.c_stride + column, k
    cdef float* c = p.c + corner
    cdef int i, j

    for i in range(height):
        a[i] = p.a + p.a_rows[row + i]
    if p.accumulate:
        for i in range(height):
            for j in range(width):
                sums[i][j] = load(c + i * stride + j * LANES)
    else:
        for j in range(width):
            left = load(p.bias + column + j * LANES) if p.bias else splat(0)
            for i in range(height):
                sums[i][j] = left

    for k in range(p.depth):
        for j in range(width):
            right[j] = load(b + p.b_steps[k] + j * LANES)
        for i in range(height):
            left = splat(a[i][p.a_steps[k]])
            for j in range(width):
                if paired:
                    sums[i][j] = multiply_add_pairs(left, right[j], sums[i][j])
                else:
                    sums[i][j] = multiply_add(left, right[j], sums[i][j])

    if p.rectify:
        for i in range(height):
            for j in range(width):
                sums[i][j] = maximum(splat(0), sums[i][j])
    if p.gate:
        for i in range(height):
            for j in range(width):
                left = load(p.gate + corner + i * stride + j * LANES)
                sums[i][j] = if_greater(left, splat(0), sums[i][j], splat(0))
    for i in range(height):
        for j in range(width):
            store(c + i * stride + j * LANES, sums[i][j])


cdef inline void multiply_panel(
    const Product* p, Py_ssize_t column, int width, bint paired
) noexcept nogil:
    cdef int height = WIDEST_TILE_HEIGHT if width == WIDEST_TILE else TILE_HEIGHT
    cdef Py_ssize_t row = 0
    while row + height <= p.rows:
        multiply_tile(p, row, column, height, width, paired)
        row += height
    if row + 4 <= p.rows:
        multiply_tile(p, row, column, 4, width, paired)
        row += 4
    if row + 2 <= p.rows:
        multiply_tile(p, row, column, 2, width, paired)
        row += 2
    if row < p.rows:
        multiply_tile(p, row, column, 1, width, paired)


cdef inline void multiply_panels(const Product* p, bint paired) noexcept nogil:
    cdef Py_ssize_t column = 0, vectors = count_vectors(p.columns)
    while vectors >= WIDEST_TILE:
        multiply_panel(p, column, WIDEST_TILE, paired)
        column += WIDEST_TILE * LANES
        vectors -= WIDEST_TILE
    if WIDEST_TILE > 3 and vectors == 3:
        multiply_panel(p, column, 3, paired)
    elif WIDEST_TILE > 2 and vectors == 2:
        multiply_panel(p, column, 2, paired)
    elif vectors == 1:
        multiply_panel(p, column, 1, paired)


# Operands that must be rearranged are packed into the scratch space, in lines of one stride.
cdef enum:
    PACKED_SIZE = 256
    PACKED_STRIDE = PACKED_SIZE + 16  # off a power of two, to spread lines over the cache's sets

cdef Py_ssize_t packed_lines[PACKED_SIZE]
cdef Py_ssize_t neighbours[PACKED_SIZE]
cdef Py_ssize_t _line
for _line in range(PACKED_SIZE):
    packed_lines[_line], neighbours[_line] = _line * PACKED_STRIDE, _line
