/* The vector type of the instruction set being compiled for, and its one-line helpers. */
#ifndef SKDNN_VECTOR_H
#define SKDNN_VECTOR_H

#include <stdint.h>

/* Kernels pass constant sizes to inline functions and count on the loops unrolling. */
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline))
#define HELPER static CYTHON_INLINE

#if defined(__AVX512F__)
#define LANES 16
#define LANE_NUMBERS {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
#elif defined(__AVX2__)
#define LANES 8
#define LANE_NUMBERS {0, 1, 2, 3, 4, 5, 6, 7}
#else
#define LANES 4
#define LANE_NUMBERS {0, 1, 2, 3}
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
#define VECTOR_REGISTERS 32
#else
#define VECTOR_REGISTERS 16
#endif

#define CACHE_LINE 16 /* floats */

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef uint32_t bitvec __attribute__((vector_size(4 * LANES)));
typedef float unaligned_vec __attribute__((vector_size(4 * LANES), aligned(4)));

HELPER vec load(const float *p) { return *(const unaligned_vec *)p; }
HELPER void store(float *p, vec x) { *(unaligned_vec *)p = x; }
HELPER void prefetch_to_read(const float *p) { __builtin_prefetch(p, 0, 2); }
/* Keeps the compiler from folding an index into each load, which x86-64 runs more slowly. */
HELPER const float *in_register(const float *p) { __asm__("" : "+r"(p)); return p; }
HELPER void prefetch_to_write(const float *p) { __builtin_prefetch(p, 1); }
HELPER vec splat(float x) { return x - (vec){0}; }
/* AMD broadcasts an integer as it loads it, but a float takes a turn in an arithmetic unit. */
HELPER vec splat_as_integer(float x) {
    union { float value; uint32_t bits; } both = {x};
    return (vec)(both.bits + (bitvec){0});
}
HELPER bitvec to_bits(vec x) { return (bitvec)x; }
HELPER vec from_bits(bitvec x) { return (vec)x; }
HELPER bitvec lane_numbers(void) { return (bitvec)LANE_NUMBERS; }
HELPER vec if_bits_equal(bitvec a, uint32_t b, vec yes) { return (vec)((bitvec)(a == b) & (bitvec)yes); }

#if defined(__AVX512F__)
#include <immintrin.h>
#define HAS_BFLOAT16 1
HELPER vec multiply_add(vec a, vec b, vec c) { return _mm512_fmadd_ps(a, b, c); }
HELPER vec maximum(vec a, vec b) { return _mm512_max_ps(a, b); }
HELPER vec minimum(vec a, vec b) { return _mm512_min_ps(a, b); }
HELPER vec square_root(vec x) { return _mm512_sqrt_ps(x); }
HELPER uint32_t nonzero_lanes(vec x) { return _mm512_cmp_ps_mask(x, splat(0), _CMP_NEQ_UQ); }
HELPER float sum_lanes(vec x) { return _mm512_reduce_add_ps(x); }
HELPER vec if_greater(vec a, vec b, vec yes, vec no) {
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ), no, yes);
}
HELPER vec interleave(vec a, vec b, int half) {
    bitvec order = (lane_numbers() >> 1) + (lane_numbers() & 1) * 16 + (uint32_t)half * 8;
    return _mm512_permutex2var_ps(a, (__m512i)order, b);
}
HELPER vec pair_up(vec a, vec b) {
    bitvec order = lane_numbers() * 0x10001 + (16 << 16);
    return (vec)_mm512_permutexvar_epi16((__m512i)order, (__m512i)_mm512_cvtne2ps_pbh(b, a));
}
HELPER vec multiply_add_pairs(vec a, vec b, vec c) { return _mm512_dpbf16_ps(c, (__m512bh)a, (__m512bh)b); }
#else
/* Only AVX-512 has bfloat16 products. These let the one kernel source compile elsewhere. */
#define HAS_BFLOAT16 0
HELPER vec pair_up(vec a, vec b) { __builtin_trap(); }
HELPER vec multiply_add_pairs(vec a, vec b, vec c) { __builtin_trap(); }
#if defined(__AVX2__)
#include <immintrin.h>
HELPER vec multiply_add(vec a, vec b, vec c) { return _mm256_fmadd_ps(a, b, c); }
HELPER vec maximum(vec a, vec b) { return _mm256_max_ps(a, b); }
HELPER vec minimum(vec a, vec b) { return _mm256_min_ps(a, b); }
HELPER vec square_root(vec x) { return _mm256_sqrt_ps(x); }
HELPER uint32_t nonzero_lanes(vec x) { return _mm256_movemask_ps((vec)(x != 0)); }
HELPER float sum_lanes(vec x) {
    __m128 half = _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1);
    return (half[0] + half[2]) + (half[1] + half[3]);
}
HELPER vec if_greater(vec a, vec b, vec yes, vec no) { return _mm256_blendv_ps(no, yes, (vec)(a > b)); }
HELPER vec interleave(vec a, vec b, int half) {
    vec low = _mm256_unpacklo_ps(a, b), high = _mm256_unpackhi_ps(a, b);
    return half ? _mm256_permute2f128_ps(low, high, 0x31) : _mm256_permute2f128_ps(low, high, 0x20);
}
#elif defined(__aarch64__)
#include <arm_neon.h>
HELPER vec multiply_add(vec a, vec b, vec c) { return vfmaq_f32(c, a, b); }
HELPER vec if_greater(vec a, vec b, vec yes, vec no) { return vbslq_f32(vcgtq_f32(a, b), yes, no); }
/* NEON's own maximum and minimum treat NaN otherwise. */
HELPER vec maximum(vec a, vec b) { return if_greater(a, b, a, b); }
HELPER vec minimum(vec a, vec b) { return if_greater(b, a, a, b); }
HELPER vec square_root(vec x) { return vsqrtq_f32(x); }
HELPER uint32_t nonzero_lanes(vec x) { return vaddvq_u32((bitvec)(x != 0) & (bitvec){1, 2, 4, 8}); }
HELPER float sum_lanes(vec x) { return vaddvq_f32(x); }
HELPER vec interleave(vec a, vec b, int half) { return half ? vzip2q_f32(a, b) : vzip1q_f32(a, b); }
#else
HELPER vec multiply_add(vec a, vec b, vec c) { return a * b + c; }
HELPER vec if_greater(vec a, vec b, vec yes, vec no) {
    bitvec mask = (bitvec)(a > b);
    return (vec)((mask & (bitvec)yes) | (~mask & (bitvec)no));
}
HELPER vec maximum(vec a, vec b) { return if_greater(a, b, a, b); }
HELPER vec minimum(vec a, vec b) { return if_greater(b, a, a, b); }
HELPER vec square_root(vec x) {
    return (vec){__builtin_sqrtf(x[0]), __builtin_sqrtf(x[1]), __builtin_sqrtf(x[2]), __builtin_sqrtf(x[3])};
}
HELPER uint32_t nonzero_lanes(vec x) {
    bitvec bits = (bitvec)(x != 0) & (bitvec){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
}
HELPER float sum_lanes(vec x) { return (x[0] + x[2]) + (x[1] + x[3]); }
HELPER vec interleave(vec a, vec b, int half) {
    return (vec){a[2 * half], b[2 * half], a[2 * half + 1], b[2 * half + 1]};
}
#endif
#endif

#endif
