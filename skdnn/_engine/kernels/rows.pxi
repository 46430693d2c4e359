# Small operations on rows of floats.
from skdnn._engine.kernels.contracts cimport Product


cdef inline Py_ssize_t count_vectors(Py_ssize_t size) noexcept nogil:
    return (size + LANES - 1) // LANES


cdef void add_scaled(
    float* total, const float* values, float factor, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    for i from 0 <= i < size by LANES:
        store(total + i, multiply_add(splat(factor), load(values + i), load(total + i)))


cdef void write_scaled(
    float* target, const float* values, float factor, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    for i from 0 <= i < size by LANES:
        store(target + i, splat(factor) * load(values + i))


cdef void blend(
    float* kept, float kept_factor, const float* added, float added_factor, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    cdef vec addition
    for i from 0 <= i < size by LANES:
        addition = splat(added_factor) * load(added + i)
        store(kept + i, multiply_add(splat(kept_factor), load(kept + i), addition))


cdef float sum_squares(const float* values, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i
    cdef vec total = splat(0)
    for i from 0 <= i < size by LANES:
        total = multiply_add(load(values + i), load(values + i), total)
    return sum_lanes(total)


cdef void multiply_each(float* values, const float* factors, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i
    for i from 0 <= i < size by LANES:
        store(values + i, load(values + i) * load(factors + i))


cdef void add_column_sums(
    float* totals, const float* rows, Py_ssize_t count, Py_ssize_t stride
) noexcept nogil:
    cdef Py_ssize_t column, row, i
    cdef vec sums[4]  # independent chains hide the latency of an addition
    for column from 0 <= column < stride by LANES:
        for i in range(4):
            sums[i] = splat(0)
        for row in range(0, count - 3, 4):
            for i in range(4):
                sums[i] += load(rows + (row + i) * stride + column)
        for row in range(count - count % 4, count):
            sums[0] += load(rows + row * stride + column)
        store(totals + column, load(totals + column) + (sums[0] + sums[1]) + (sums[2] + sums[3]))


cdef inline void transpose_square(
    const float* source, Py_ssize_t source_stride, Py_ssize_t rows, Py_ssize_t columns,
    float* target, Py_ssize_t target_stride,
) noexcept nogil:
    cdef vec square[LANES]
    cdef vec shuffled[LANES]
    cdef int i, _
    for i in range(LANES):
        square[i] = load(source + i * source_stride) if i < rows else splat(0)
    # log₂(LANES) perfect shuffles of the rows make a transpose.
    for _ in range(2 + LANES // 8):
        for i in range(LANES // 2):
            shuffled[2 * i] = interleave(square[i], square[i + LANES // 2], 0)
            shuffled[2 * i + 1] = interleave(square[i], square[i + LANES // 2], 1)
        for i in range(LANES):
            square[i] = shuffled[i]
    for i in range(LANES):
        if i < columns:
            store(target + i * target_stride, square[i])


cdef void transpose(
    const float* source, Py_ssize_t source_stride, Py_ssize_t rows, Py_ssize_t columns,
    float* target, Py_ssize_t target_stride,
) noexcept nogil:
    """Write `columns` rows to the target, each filled up to whole vectors with zeros."""
    cdef Py_ssize_t row, column
    for row from 0 <= row < rows by LANES:
        for column from 0 <= column < columns by LANES:
            transpose_square(
                source + row * source_stride + column, source_stride, rows - row, columns - column,
                target + column * target_stride + row, target_stride,
            )


cdef void dot_rows(const Product* product) noexcept nogil:
    """C = A·B + bias for a transposed B of few columns, whose padding is zero.

    A's steps must be neighbours. Vectors run along k, so no lane is spent on absent columns.
    """
    cdef Product p = product[0]
    cdef Py_ssize_t row, column, k, i
    cdef const float* a[4]
    cdef vec sums[4]
    for row in range(0, p.rows, 4):
        for i in range(4):
            a[i] = p.a + p.a_rows[min(row + i, p.rows - 1)]
        for column in range(p.columns):
            for i in range(4):
                sums[i] = splat(0)
            for k from 0 <= k < p.depth by LANES:
                for i in range(4):
                    sums[i] = multiply_add(
                        load(a[i] + k), load(p.b + column * p.b_stride + k), sums[i]
                    )
            for i in range(4):
                if row + i < p.rows:
                    p.c[(row + i) * p.c_stride + column] = sum_lanes(sums[i]) + p.bias[column]
