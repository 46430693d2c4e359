# Products that skip the zeros of A, which after a ReLU are half of it or more (Gong et al. 2020).
# Sums still run in the order of k, so the result is the register tile's, and either may be chosen.
from libc.stdint cimport uint64_t

from skdnn._engine.kernels.contracts cimport Product
from skdnn._engine.system cimport is_amd

cdef extern from *:
    """
    /* A strip is some vectors of one row of C: enough to keep the multipliers from waiting, and
       so few that its part of B stays in a first cache of 32 kB. */
    enum { NARROW_STRIP = 8, WIDE_STRIP = LANES < 16 ? 12 : 8, STRIP_DEPTH = LANES < 16 ? 64 : 48 };
    """
    enum:
        NARROW_STRIP
        WIDE_STRIP
        STRIP_DEPTH
    int lowest_bit "__builtin_ctzll"(uint64_t) noexcept nogil
    int count_bits "__builtin_popcountll"(uint64_t) noexcept nogil

# A strip loads a vector for each multiply-add, which Intel's cache cannot keep up at 512 bits.
cdef Py_ssize_t MOST_NONZERO_PERCENT = 65 if LANES < 16 or is_amd() else 35

cdef enum:
    SAMPLED_LINES = 4
    COPYING_ROWS = 32  # fewer rows of A do not repay a copy of B
    SWAPPED_ROWS = 192  # they fit the scratch space between a packed B and a packed A


# The part of B that the next strips read. It is fetched bit by bit while these are computed.
cdef struct Lookahead:
    const float* line
    Py_ssize_t n_lines, length, stride


cdef inline uint64_t find_nonzeros(
    const float* line, const Py_ssize_t* places, Py_ssize_t count
) noexcept nogil:
    """A bit for each of 1 to 64 places, which run in whole vectors of neighbours."""
    cdef uint64_t found = 0
    cdef Py_ssize_t i
    for i from 0 <= i < count by LANES:
        found |= <uint64_t>nonzero_lanes(load(line + places[i])) << i
    return found & (~<uint64_t>0 >> (64 - count))


cdef Py_ssize_t percent_nonzero(
    const float* values, const Py_ssize_t* lines, Py_ssize_t n_lines, const Py_ssize_t* places,
    Py_ssize_t n_places,
) noexcept nogil:
    """Judged from the middle of a few lines."""
    cdef Py_ssize_t count = min(n_places, 64), n_sampled = min(n_lines, SAMPLED_LINES), found = 0, i
    for i in range(n_sampled):
        found += count_bits(find_nonzeros(
            values + lines[n_lines * (13 * i + 7) // 53],
            places + (n_places - count) // (2 * LANES) * LANES, count,
        ))
    return 100 * found // (count * n_sampled)


cdef inline Py_ssize_t stride_of_b(const Product* p) noexcept nogil:
    return p.b_steps[p.depth > 1] - p.b_steps[0] if p.b_steps else p.b_stride


cdef inline Lookahead look_at(
    const Product* p, Py_ssize_t step, Py_ssize_t column, Py_ssize_t columns
) noexcept nogil:
    cdef Py_ssize_t depth = min(STRIP_DEPTH, p.depth - step)
    columns = min(columns, p.columns - column)
    if p.b_steps:
        return Lookahead(p.b + p.b_steps[step] + column, depth, columns, stride_of_b(p))
    return Lookahead(p.b + column * p.b_stride + step, columns, depth, p.b_stride)


cdef inline void fetch_lines(Lookahead* ahead, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, _
    for _ in range(min(count, ahead.n_lines)):
        for i from 0 <= i < ahead.length by CACHE_LINE:
            prefetch_to_read(ahead.line + i)
        ahead.line += ahead.stride
    ahead.n_lines -= count


cdef inline void multiply_strips(
    Product p, const uint64_t* nonzeros, Lookahead ahead, int width
) noexcept nogil:
    """A is packed, B's rows are `b_stride` apart, and `width` is a constant."""
    cdef vec sums[WIDE_STRIP]
    cdef vec left
    cdef const float* b
    cdef uint64_t steps
    cdef Py_ssize_t row, j, lines_per_row = <int>(ahead.n_lines + p.rows - 1) // <int>p.rows
    for row in range(p.rows):
        fetch_lines(&ahead, lines_per_row)
        steps = nonzeros[row]
        b = <const float*>p.c if p.accumulate else p.bias
        for j in range(width):
            sums[j] = load(b + j * LANES) if b else splat(0)
        while steps:
            left = splat(p.a[lowest_bit(steps)])
            b = in_register(p.b + lowest_bit(steps) * p.b_stride)
            for j in range(width):
                sums[j] = multiply_add(left, load(b + j * LANES), sums[j])
            steps &= steps - 1
        for j in range(width):
            left = maximum(splat(0), sums[j]) if p.rectify else sums[j]
            if p.gate:
                left = if_greater(
                    load(p.gate + row * p.c_stride + j * LANES), splat(0), left, splat(0)
                )
            store(p.c + j * LANES, left)
        p.a += PACKED_STRIDE
        p.c += p.c_stride


cdef inline void pack_and_multiply_strips(
    Product p, const uint64_t* nonzeros, Lookahead ahead, int width
) noexcept nogil:
    cdef Py_ssize_t k, j
    p.a += p.a_steps[0]
    if not p.b_steps:
        transpose(p.b, p.b_stride, p.columns, p.depth, p.scratch, width * LANES)
        p.b, p.b_stride = p.scratch, width * LANES
    elif p.rows >= COPYING_ROWS and p.c_stride > 3 * WIDE_STRIP * LANES:
        for k in range(p.depth):
            for j in range(width):
                store(p.scratch + (k * width + j) * LANES, load(p.b + p.b_steps[k] + j * LANES))
        p.b, p.b_stride = p.scratch, width * LANES
    else:
        p.b, p.b_stride = p.b + p.b_steps[0], stride_of_b(&p)
    multiply_strips(p, nonzeros, ahead, width)


cdef inline void pack_a(Product* p) noexcept nogil:
    cdef float* packed = p.scratch + PACKED_SIZE * PACKED_STRIDE
    cdef const float* a = p.a
    cdef const Py_ssize_t* steps = p.a_steps
    cdef Py_ssize_t depth = p.depth, row, k
    if p.a_transposed:
        transpose(
            a + p.a_rows[0] + steps[0], steps[depth > 1] - steps[0], depth, p.rows, packed,
            PACKED_STRIDE,
        )
    else:
        for row in range(p.rows):
            a = p.a + p.a_rows[row]
            for k from 0 <= k < depth by LANES:
                store(packed + row * PACKED_STRIDE + k, load(a + steps[k]))
    p.a, p.a_rows, p.a_steps = packed, packed_lines, neighbours


cdef void multiply_block_skipping(Product* p) noexcept nogil:
    """At most PACKED_SIZE rows and steps."""
    cdef uint64_t nonzeros[6][PACKED_SIZE]  # [part][row], for ⌈PACKED_SIZE / STRIP_DEPTH⌉ parts
    cdef Py_ssize_t left = count_vectors(p.columns), first = 0, width, row, step
    cdef Product columns, part
    cdef Lookahead ahead
    pack_a(p)
    for row in range(p.rows):
        for step from 0 <= step < p.depth by STRIP_DEPTH:
            nonzeros[step // STRIP_DEPTH][row] = find_nonzeros(
                p.a + row * PACKED_STRIDE, neighbours + step, min(STRIP_DEPTH, p.depth - step)
            )
    while left >= NARROW_STRIP:
        # Two narrow strips cover 16 vectors, where a wide one would leave four.
        width = NARROW_STRIP if left < WIDE_STRIP or 16 <= left < 20 else WIDE_STRIP
        columns = columns_of(p, first, width * LANES)
        for step from 0 <= step < p.depth by STRIP_DEPTH:
            part = steps_of(&columns, step, STRIP_DEPTH)
            if step + STRIP_DEPTH < p.depth:
                ahead = look_at(p, step + STRIP_DEPTH, first, width * LANES)
            else:
                ahead = look_at(p, 0, first + width * LANES, width * LANES)
            if width == NARROW_STRIP:
                pack_and_multiply_strips(part, nonzeros[step // STRIP_DEPTH], ahead, NARROW_STRIP)
            else:
                pack_and_multiply_strips(part, nonzeros[step // STRIP_DEPTH], ahead, WIDE_STRIP)
        left, first = left - width, first + width * LANES
    for first from first <= first < p.columns by WIDEST_TILE * LANES:
        columns = columns_of(p, first, WIDEST_TILE * LANES)
        multiply_in_float32(&columns, 0)


cdef void multiply_skipping(const Product* p) noexcept nogil:
    cdef Py_ssize_t row, step
    cdef Product rows, block
    for row from 0 <= row < p.rows by PACKED_SIZE:
        rows = rows_of(p, row, PACKED_SIZE)
        for step from 0 <= step < p.depth by PACKED_SIZE:
            block = steps_of(&rows, step, PACKED_SIZE)
            multiply_block_skipping(&block)


cdef void multiply_skipping_in_b(const Product* p) noexcept nogil:
    """For a transposed A, by way of Cᵀ = Bᵀ·Aᵀ, a block at a time."""
    cdef Product swapped = p[0]
    cdef Py_ssize_t row, column
    swapped.a, swapped.a_rows, swapped.a_steps = p.b, neighbours, p.b_steps
    swapped.b_steps = p.a_steps
    swapped.c, swapped.c_stride = p.scratch + 64 * PACKED_SIZE, PACKED_STRIDE  # after a packed B
    for row from 0 <= row < p.rows by PACKED_SIZE:
        swapped.b, swapped.columns = p.a + p.a_rows[row], min(PACKED_SIZE, p.rows - row)
        for column from 0 <= column < p.columns by SWAPPED_ROWS:
            swapped.a, swapped.rows = p.b + column, min(SWAPPED_ROWS, p.columns - column)
            multiply_skipping(&swapped)
            transpose(
                swapped.c, PACKED_STRIDE, swapped.rows, swapped.columns,
                p.c + row * p.c_stride + column, p.c_stride,
            )


cdef bint try_skipping(const Product* p) noexcept nogil:
    """Multiply, if enough zeros can be skipped. Return whether it did."""
    cdef Py_ssize_t in_a = 100, in_b = 100
    if count_vectors(p.columns) >= NARROW_STRIP and not p.a_transposed:
        in_a = percent_nonzero(p.a, p.a_rows, p.rows, p.a_steps, p.depth)
    elif count_vectors(p.columns) >= NARROW_STRIP:
        in_a = percent_nonzero(p.a, p.a_steps, p.depth, p.a_rows, p.rows)
    if p.a_transposed and count_vectors(p.rows) >= NARROW_STRIP:
        in_b = percent_nonzero(p.b, p.b_steps, p.depth, neighbours, min(p.columns, PACKED_SIZE))
        in_b += 5  # for transposing C
    if min(in_a, in_b) > MOST_NONZERO_PERCENT:
        return False
    if in_a <= in_b:
        multiply_skipping(p)
    else:
        multiply_skipping_in_b(p)
    return True
