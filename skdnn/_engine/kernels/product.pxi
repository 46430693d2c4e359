# Cuts a product into blocks that stay in cache.
from skdnn._engine.kernels.contracts cimport Product


cdef void multiply_in_float32(Product* p) noexcept nogil:
    if not p.b_steps:
        transpose(p.b, p.b_stride, p.columns, p.depth, p.scratch, PACKED_STRIDE)
        p.b, p.b_steps = p.scratch, packed_lines
    multiply_panels(p, False)


cdef inline Product block_of(
    const Product* p, Py_ssize_t step, Py_ssize_t depth, Py_ssize_t column, Py_ssize_t columns
) noexcept nogil:
    cdef Product block = p[0]
    cdef bint finishes = step + depth >= p.depth
    block.depth = min(depth, p.depth - step)
    block.columns = min(columns, p.columns - column)
    block.a_steps += step
    if p.b_steps:
        block.b_steps += step
        block.b += column
    else:
        block.b += column * p.b_stride + step
    block.c += column
    block.accumulate = p.accumulate or step > 0
    block.bias = p.bias + column if p.bias else NULL
    block.rectify = p.rectify and finishes
    block.gate = p.gate + column if p.gate and finishes else NULL
    return block


cdef void multiply(const Product* p) noexcept nogil:
    cdef Py_ssize_t depth = PACKED_SIZE
    cdef Py_ssize_t columns = PACKED_SIZE if p.bfloat16 else WIDEST_TILE * LANES
    cdef Py_ssize_t step = 0, column
    cdef Product block
    while step < max(p.depth, 1):  # a product of no depth still writes its bias
        column = 0
        while column < p.columns:
            block = block_of(p, step, depth, column, columns)
            if LANES == 16 and p.bfloat16:
                multiply_in_bfloat16(&block)
            else:
                multiply_in_float32(&block)
            column += columns
        step += depth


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
