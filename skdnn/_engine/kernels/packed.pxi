# Products with weights that never change, and so can be laid out once in the order of their use.
#
# Winograd (1968) saves a multiplication in a₀b₀ + a₁b₁ = (a₀ + b₁)(a₁ + b₀) − a₀a₁ − b₀b₁, since
# the last two terms belong to a whole row or column. Taking two steps so, and a third as usual,
# fills the adders and the multipliers equally: three steps then take the time of two.
from libc.math cimport sqrtf

from skdnn._engine.kernels.contracts cimport PackedProduct, Product

cdef enum:
    # The sums, two rows of B and the factors must fit 32 registers. A wider tile would wait for B.
    TRADING_HEIGHT = 6
    TRADING_WIDTH = 3  # vectors
    PACKED_ROWS = 384


cdef void balance_row(float* row, Py_ssize_t depth, float* scale, float* pair_sum) noexcept nogil:
    """Give it a mean square of one, like B's columns, so that neither is lost in their sums."""
    cdef vec total = splat(0)
    cdef Py_ssize_t k
    scale[0] = max(1e-18, sqrtf(sum_squares(row, depth) / depth))
    write_scaled(row, row, 1 / scale[0], depth)
    for k from 0 <= k < depth by 3 * LANES:
        total = multiply_add(load(row + k), load(row + k + LANES), total)
    pair_sum[0] = sum_lanes(total)


cdef inline void take_three_steps(
    vec* sums, const float** a, const float* b, int height
) noexcept nogil:
    """It moves each row's pointer on."""
    cdef vec first[TRADING_WIDTH]
    cdef vec second[TRADING_WIDTH]
    cdef vec left, other
    cdef int i, j
    for j in range(TRADING_WIDTH):
        first[j], second[j] = load(b + j * LANES), load(b + (TRADING_WIDTH + j) * LANES)
    for i in range(height):
        left, other = splat_as_integer(a[i][0]), splat_as_integer(a[i][LANES])
        for j in range(TRADING_WIDTH):
            sums[i * TRADING_WIDTH + j] = multiply_add(
                left + second[j], other + first[j], sums[i * TRADING_WIDTH + j]
            )
    for j in range(TRADING_WIDTH):
        first[j] = load(b + (2 * TRADING_WIDTH + j) * LANES)
    for i in range(height):
        left = splat_as_integer(a[i][2 * LANES])
        a[i] = in_register(a[i] + 1)
        for j in range(TRADING_WIDTH):
            sums[i * TRADING_WIDTH + j] = multiply_add(left, first[j], sums[i * TRADING_WIDTH + j])


cdef inline void multiply_trading_tile(
    const PackedProduct* p, Py_ssize_t row, Py_ssize_t column, int height, const float* ahead,
    Py_ssize_t pace,
) noexcept nogil:
    """`height` is a constant. Every three steps fetch `ahead`, and move it on by `pace`."""
    cdef vec sums[TRADING_HEIGHT * TRADING_WIDTH]
    cdef vec start, scale
    cdef const float* a[TRADING_HEIGHT]
    cdef const float* b = p.b + column * p.depth
    cdef const float* rows = p.scratch + 2 * row
    cdef float* c = p.c + row * p.c_stride + column
    cdef Py_ssize_t group, _
    cdef int i, j

    for i in range(height):
        for j in range(TRADING_WIDTH):
            start = load(p.pair_sums + column + j * LANES)
            sums[i * TRADING_WIDTH + j] = splat(-rows[2 * i]) - start
            prefetch_to_write(c + i * p.c_stride + j * LANES)

    for group from 0 <= group < p.depth by 3 * LANES:
        for i in range(height):
            a[i] = p.a + (row + i) * p.a_stride + group
        for _ in range(LANES):
            take_three_steps(sums, a, b, height)
            prefetch_to_read(ahead)
            b, ahead = in_register(b + 3 * TRADING_WIDTH * LANES), ahead + pace

    for i in range(height):
        for j in range(TRADING_WIDTH):
            start = load(p.bias + column + j * LANES)
            if p.accumulate:
                start += load(c + i * p.c_stride + j * LANES)
            scale = load(p.scales + column + j * LANES) * splat(rows[2 * i + 1])
            store(
                c + i * p.c_stride + j * LANES,
                multiply_add(sums[i * TRADING_WIDTH + j], scale, start),
            )


cdef void multiply_trading_panel(const PackedProduct* p, Py_ssize_t column) noexcept nogil:
    """Between them, the tiles fetch the next panel from memory."""
    cdef const float* ahead = p.b + (column + TRADING_WIDTH * LANES) * p.depth
    cdef Py_ssize_t row = 0, n_tiles = max(1, p.rows // TRADING_HEIGHT)
    cdef Py_ssize_t pace = min(<Py_ssize_t>CACHE_LINE, 3 * TRADING_WIDTH * LANES // n_tiles + 1)
    while row + TRADING_HEIGHT <= p.rows:
        multiply_trading_tile(p, row, column, TRADING_HEIGHT, ahead, pace)
        row, ahead = row + TRADING_HEIGHT, ahead + p.depth // 3 * pace
    if row + 4 <= p.rows:
        multiply_trading_tile(p, row, column, 4, ahead, 0)
        row += 4
    for row in range(row, p.rows):
        multiply_trading_tile(p, row, column, 1, ahead, 0)


cdef void multiply_without_trading(const PackedProduct* p) noexcept nogil:
    cdef Py_ssize_t a_rows[PACKED_ROWS]
    cdef Py_ssize_t width = WIDEST_TILE * LANES, row, column, step, i, depth
    cdef Product part = Product(
        rows=0, columns=width, depth=0, a=NULL, a_rows=&a_rows[0], a_steps=&neighbours[0],
        b=NULL, b_steps=&panel_lines[0], b_stride=0, c=NULL, c_stride=p.c_stride,
        accumulate=False, bias=NULL, rectify=False, gate=NULL,
        bfloat16=False, a_transposed=False, may_skip=False, scratch=NULL,
    )
    depth = (p.depth - 1) // ((p.depth - 1) // PACKED_SIZE + 1) + 1  # equal parts
    for row from 0 <= row < p.rows by PACKED_ROWS:
        part.rows = min(<Py_ssize_t>PACKED_ROWS, p.rows - row)
        for i in range(part.rows):
            a_rows[i] = (row + i) * p.a_stride
            if p.accumulate:
                add_scaled(p.c + (row + i) * p.c_stride, p.bias, 1, p.columns)
        for column from 0 <= column < p.columns by width:
            part.c, part.bias = p.c + row * p.c_stride + column, p.bias + column
            for step from 0 <= step < p.depth by depth:
                part.a, part.b = p.a + step, p.b + column * p.depth + step * width
                part.depth, part.accumulate = min(depth, p.depth - step), p.accumulate or step > 0
                panels[WIDEST_TILE - 1](&part, part.depth * width)


cdef void multiply_packed(const PackedProduct* p) noexcept nogil:
    cdef Py_ssize_t row, column
    if not p.scales:
        multiply_without_trading(p)
        return
    for row in range(p.rows):
        balance_row(p.a + row * p.a_stride, p.depth, p.scratch + 2 * row + 1, p.scratch + 2 * row)
    for column from 0 <= column < p.columns by TRADING_WIDTH * LANES:
        multiply_trading_panel(p, column)
