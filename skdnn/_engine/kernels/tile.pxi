# The register tile, on which all the speed rests, and the loops that lay tiles over a product.
from skdnn._engine.kernels.contracts cimport Product

cdef extern from *:
    """
    /* Sums, one row of B and one value of A must fit the registers. */
    enum { WIDEST_TILE = VECTOR_REGISTERS / 8, WIDEST_TILE_HEIGHT = 6, TILE_HEIGHT = 8 };
    """
    enum:
        WIDEST_TILE  # vectors
        WIDEST_TILE_HEIGHT
        TILE_HEIGHT


cdef inline void multiply_tile(
    const Product* p, Py_ssize_t row, int height, int width, bint paired, Py_ssize_t ahead
) noexcept nogil:
    """Compute `height` rows of C, `width` vectors wide. These and `paired` are constants.

    Unless `ahead` is zero, each step also fetches the line that lies so far beyond its row of B.
    """
    cdef vec sums[TILE_HEIGHT][WIDEST_TILE]
    cdef vec right[WIDEST_TILE]
    cdef vec left
    cdef const float* a[TILE_HEIGHT]
    cdef Py_ssize_t stride = p.c_stride, corner = row * p.c_stride, k
    cdef float* c = p.c + corner
    cdef const Py_ssize_t* a_steps = p.a_steps + p.depth
    cdef const Py_ssize_t* b_steps = p.b_steps + p.depth
    cdef int i, j

    for i in range(height):
        a[i] = p.a + p.a_rows[row + i]
    if p.accumulate:
        for i in range(height):
            for j in range(width):
                sums[i][j] = load(c + i * stride + j * LANES)
    else:
        for j in range(width):
            left = load(p.bias + j * LANES) if p.bias else splat(0)
            for i in range(height):
                sums[i][j] = left

    # Counting up to zero saves a register, and the tallest tile needs every one.
    for k in range(-p.depth, 0):
        for j in range(width):
            right[j] = load(p.b + b_steps[k] + j * LANES)
        if ahead:
            prefetch_to_read(p.b + b_steps[k] + ahead)
        for i in range(height):
            left = splat(a[i][a_steps[k]])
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
    const Product* p, Py_ssize_t next_panel, int width, bint paired
) noexcept nogil:
    """Unless `next_panel` is zero, the first tiles fetch the panel of B that lies so far on."""
    cdef int height = WIDEST_TILE_HEIGHT if width == WIDEST_TILE else TILE_HEIGHT
    cdef Py_ssize_t row = 0, ahead = next_panel
    if width == WIDEST_TILE and ahead:
        while row + height <= p.rows and ahead < next_panel + width * LANES:
            multiply_tile(p, row, height, width, paired, ahead)
            row, ahead = row + height, ahead + CACHE_LINE
    while row + height <= p.rows:
        multiply_tile(p, row, height, width, paired, 0)
        row += height
    while row + 4 <= p.rows:
        multiply_tile(p, row, 4, width, paired, 0)
        row += 4
    while row + 2 <= p.rows:
        multiply_tile(p, row, 2, width, paired, 0)
        row += 2
    if row < p.rows:
        multiply_tile(p, row, 1, width, paired, 0)


cdef inline void multiply_either_panel(
    const Product* p, Py_ssize_t next_panel, int width
) noexcept nogil:
    if width > WIDEST_TILE:
        return
    if HAS_BFLOAT16 and p.bfloat16:
        multiply_panel(p, 0, width, True)
    else:
        multiply_panel(p, next_panel, width, False)


# Each width is a function of its own. In one large function, GCC spills the tiles' pointers.
cdef void multiply_one_vector(const Product* p, Py_ssize_t next_panel) noexcept nogil:
    multiply_either_panel(p, next_panel, 1)


cdef void multiply_two_vectors(const Product* p, Py_ssize_t next_panel) noexcept nogil:
    multiply_either_panel(p, next_panel, 2)


cdef void multiply_three_vectors(const Product* p, Py_ssize_t next_panel) noexcept nogil:
    multiply_either_panel(p, next_panel, 3)


cdef void multiply_four_vectors(const Product* p, Py_ssize_t next_panel) noexcept nogil:
    multiply_either_panel(p, next_panel, 4)


ctypedef void (*Panel)(const Product*, Py_ssize_t) noexcept nogil
cdef Panel panels[4]
panels[0], panels[1] = multiply_one_vector, multiply_two_vectors
panels[2], panels[3] = multiply_three_vectors, multiply_four_vectors


cdef inline Product columns_of(const Product* p, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
    cdef Product part = p[0]
    part.columns = min(count, p.columns - first)
    part.b += first if p.b_steps else first * p.b_stride
    part.c += first
    part.bias = p.bias + first if p.bias else NULL
    part.gate = p.gate + first if p.gate else NULL
    return part


cdef inline Product rows_of(const Product* p, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
    cdef Product part = p[0]
    part.rows = min(count, p.rows - first)
    part.a_rows += first
    part.c += first * p.c_stride
    part.gate = p.gate + first * p.c_stride if p.gate else NULL
    return part


cdef inline Product steps_of(const Product* p, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
    cdef Product part = p[0]
    part.depth = min(count, p.depth - first)
    part.a_steps += first
    if p.b_steps:
        part.b_steps += first
    else:
        part.b += first
    part.accumulate = p.accumulate or first > 0
    if first + count < p.depth:
        part.rectify, part.gate = False, NULL
    return part


# Operands that must be rearranged are packed into the scratch space, in lines of one stride.
cdef enum:
    PACKED_SIZE = 256
    PACKED_STRIDE = PACKED_SIZE + 16  # off a power of two, to spread lines over the cache's sets

cdef Py_ssize_t packed_lines[PACKED_SIZE]
cdef Py_ssize_t panel_lines[PACKED_SIZE]
cdef Py_ssize_t neighbours[PACKED_SIZE]
cdef Py_ssize_t _line
for _line in range(PACKED_SIZE):
    packed_lines[_line], neighbours[_line] = _line * PACKED_STRIDE, _line
    panel_lines[_line] = _line * WIDEST_TILE * LANES


cdef void multiply_in_float32(Product* p, Py_ssize_t next_panel) noexcept nogil:
    """One panel, of at most PACKED_SIZE steps. Every tile reads all of its B."""
    cdef Py_ssize_t k, j
    if not p.b_steps:
        transpose(p.b, p.b_stride, p.columns, p.depth, p.scratch, WIDEST_TILE * LANES)
        p.b, p.b_steps, next_panel = p.scratch, panel_lines, 0
    elif p.rows >= 96 and p.depth > 128 and p.c_stride > 128 and LANES < 16:
        # Rows that straddle the cache's lines would fill it twice over.
        for k in range(p.depth):
            for j from 0 <= j < p.columns by LANES:
                store(p.scratch + panel_lines[k] + j, load(p.b + p.b_steps[k] + j))
        p.b, p.b_steps, next_panel = p.scratch, panel_lines, 0
    panels[count_vectors(p.columns) - 1](p, next_panel)
