# Cython takes a vector for a scalar, so + - * / compile to vector instructions. Constants go
# through `splat` and comparisons through `if_greater`. Loops over vectors are written
# `for i from 0 <= i < n by LANES`, because `range` needs a literal step.
cdef extern from "vector.h" nogil:
    enum:
        LANES
        CACHE_LINE
        HAS_BFLOAT16  # whether the pairs below are compiled; the processor may still lack them

    ctypedef float vec
    ctypedef unsigned int bitvec

    vec load(const float* address)
    void store(float* address, vec x)
    void prefetch_to_read(const float* address)  # into the second cache
    const float* in_register(const float* address)
    void prefetch_to_write(const float* address)
    vec splat(float x)
    vec splat_as_integer(float x)  # the same, by another instruction
    unsigned int nonzero_lanes(vec x)  # a bit for each
    float sum_lanes(vec x)
    bitvec lane_numbers()
    bitvec to_bits(vec x)
    vec from_bits(bitvec x)

    vec multiply_add(vec a, vec b, vec c)
    vec square_root(vec x)
    vec maximum(vec a, vec b)  # b if either is NaN
    vec minimum(vec a, vec b)  # b if either is NaN
    vec if_greater(vec a, vec b, vec yes, vec no)
    vec if_bits_equal(bitvec a, unsigned int b, vec yes)  # else zero
    vec interleave(vec a, vec b, int half)  # a0 b0 a1 b1 ... from the lower (0) or upper (1) half

    vec pair_up(vec a, vec b)  # each lane holds a and b as two bfloat16
    vec multiply_add_pairs(vec a, vec b, vec c)  # c + a.first * b.first + a.second * b.second
