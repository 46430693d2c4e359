# Cuts a product into blocks that stay in cache.
from skdnn._engine.kernels.contracts cimport Product

cdef enum:
    CACHED_FLOATS = 32 * 1024  # a larger B has probably left the nearer caches


cdef inline Py_ssize_t find_next_panel(
    const Product* p, Py_ssize_t step, Py_ssize_t next_step, Py_ssize_t column
) noexcept nogil:
    """How far B's next panel lies from this one, or zero if it is not worth fetching ahead."""
    if not p.b_steps or p.depth * p.columns < CACHED_FLOATS or p.columns <= WIDEST_TILE * LANES:
        return 0
    if column + WIDEST_TILE * LANES < p.columns:
        return WIDEST_TILE * LANES
    return p.b_steps[next_step] - p.b_steps[step] - column if next_step < p.depth else 0


cdef void multiply(const Product* p) noexcept nogil:
    if p.may_skip and not p.bfloat16 and try_skipping(p):
        return
    cdef Py_ssize_t n_parts = (p.depth + PACKED_SIZE - 1) // PACKED_SIZE, depth = PACKED_SIZE
    if n_parts > 1:  # equal parts, in whole pairs of vectors, leave no thin remainder
        depth = 2 * LANES * ((count_vectors((p.depth - 1) // n_parts + 1) + 1) // 2)
    cdef Py_ssize_t columns = PACKED_SIZE if p.bfloat16 else WIDEST_TILE * LANES
    cdef Py_ssize_t step, column
    cdef Product part, block
    for step from 0 <= step < p.depth by depth:
        part = steps_of(p, step, depth)
        for column from 0 <= column < p.columns by columns:
            block = columns_of(&part, column, columns)
            if HAS_BFLOAT16 and p.bfloat16:
                multiply_in_bfloat16(&block)
            else:
                multiply_in_float32(&block, find_next_panel(p, step, step + depth, column))


cdef double exercise_multipliers(Py_ssize_t rounds) noexcept nogil:
    """Run multiply-adds that wait for nothing, and return how many operations that was."""
    cdef vec sums[12]
    cdef vec total = splat(0)
    cdef Py_ssize_t i, _
    for i in range(12):
        sums[i] = splat(i + 3)
    for _ in range(rounds):
        for i in range(12):
            sums[i] = multiply_add(sums[i], splat(0.5), splat(0.5))
    for i in range(12):
        total += sums[i]
    # Every lane converges to one. Counting them keeps the compiler from dropping the loop.
    return 2.0 * rounds * sum_lanes(total)
