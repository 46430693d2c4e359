# Products in bfloat16. The instruction takes two steps of k at once, so both operands are packed
# as pairs. Pairing step k with step k + LANES needs no shuffle whichever way an operand lies.
from skdnn._engine.kernels.contracts cimport Product

cdef enum:
    PAIRED_ROWS = 96  # a multiple of the vector and of every tile height


cdef inline Py_ssize_t count_pairs(Py_ssize_t depth) noexcept nogil:
    return depth // (2 * LANES) * LANES + min(depth % (2 * LANES), LANES)


cdef inline void pair_along(
    const float* line, const Py_ssize_t* steps, Py_ssize_t depth, float* packed
) noexcept nogil:
    """Pack one line whose steps run in neighbours."""
    cdef Py_ssize_t k
    cdef vec second
    for k from 0 <= k < depth by 2 * LANES:
        second = load(line + steps[k + LANES]) if k + LANES < depth else splat(0)
        store(packed + k // 2, pair_up(load(line + steps[k]), second))


cdef inline void pair_across(
    const float* source, const Py_ssize_t* lines, Py_ssize_t count, const Py_ssize_t* steps,
    Py_ssize_t depth, float* packed,
) noexcept nogil:
    """Pack `count` lines that run in neighbours, as [pair][line]."""
    cdef Py_ssize_t pair, k, i
    cdef const float* first
    cdef const float* second
    for pair in range(count_pairs(depth)):
        k = pair + pair // LANES * LANES
        first = source + steps[k]
        if k + LANES < depth:
            second = source + steps[k + LANES]
            for i from 0 <= i < count by LANES:
                store(packed + i, pair_up(load(first + lines[i]), load(second + lines[i])))
        else:
            for i from 0 <= i < count by LANES:
                store(packed + i, pair_up(load(first + lines[i]), splat(0)))
        packed += PACKED_STRIDE


cdef void multiply_in_bfloat16(const Product* p) noexcept nogil:
    """A product of at most PACKED_SIZE columns and steps."""
    cdef float* packed_b = p.scratch
    cdef float* packed_a = p.scratch + PACKED_SIZE * PACKED_STRIDE
    cdef Product part = p[0], panel
    cdef Py_ssize_t row, i
    part.depth = count_pairs(p.depth)
    part.a, part.b, part.b_steps = packed_a, packed_b, packed_lines
    part.a_rows, part.a_steps = packed_lines, neighbours
    if p.a_transposed:
        part.a_rows, part.a_steps = part.a_steps, part.a_rows

    if p.b_steps:
        pair_across(p.b, neighbours, p.columns, p.b_steps, p.depth, packed_b)
    else:
        for i in range(p.columns):
            pair_along(p.b + i * p.b_stride, neighbours, p.depth, packed_a + i * PACKED_STRIDE)
        transpose(packed_a, PACKED_STRIDE, p.columns, part.depth, packed_b, PACKED_STRIDE)

    for row from 0 <= row < p.rows by PAIRED_ROWS:
        part.rows = min(PAIRED_ROWS, p.rows - row)
        part.c = p.c + row * p.c_stride
        part.gate = p.gate + row * p.c_stride if p.gate else NULL
        if p.a_transposed:
            pair_across(p.a, p.a_rows + row, part.rows, p.a_steps, p.depth, packed_a)
        else:
            for i in range(part.rows):
                pair_along(
                    p.a + p.a_rows[row + i], p.a_steps, p.depth, packed_a + i * PACKED_STRIDE
                )
        for i from 0 <= i < p.columns by WIDEST_TILE * LANES:
            panel = columns_of(&part, i, WIDEST_TILE * LANES)
            panels[count_vectors(panel.columns) - 1](&panel, 0)
