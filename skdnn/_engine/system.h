/* What Cython cannot say about the processor: its features, atomics and floating-point mode. */
#ifndef SKDNN_SYSTEM_H
#define SKDNN_SYSTEM_H

#include <stdatomic.h>
#include <stdint.h>

/* Each counter has a cache line to itself, so that spinning on one does not slow another. */
typedef struct { atomic_llong value; char rest_of_line[120]; } Counter;

static inline long long counter_read(Counter *c) { return atomic_load(&c->value); }
static inline void counter_write(Counter *c, long long n) { atomic_store(&c->value, n); }
static inline long long counter_add(Counter *c, long long n) { return atomic_fetch_add(&c->value, n); }
static inline void prefetch(const void *address) { __builtin_prefetch(address); }

#if defined(__x86_64__)
#include <xmmintrin.h>
#define HAS(feature) __builtin_cpu_supports(feature)
#define FLUSH_DENORMALS 0x8040
static inline int has_avx2(void) { return HAS("avx2") && HAS("fma"); }
static inline int has_avx512(void) {
    return HAS("avx512f") && HAS("avx512dq") && HAS("avx512bw") && HAS("avx512vl");
}
static inline int has_bfloat16(void) { return HAS("avx512bf16") != 0; }
static inline void relax(void) { _mm_pause(); }
static inline uint64_t get_float_mode(void) { return _mm_getcsr(); }
static inline void set_float_mode(uint64_t mode) { _mm_setcsr(mode); }
#else
static inline int has_avx2(void) { return 0; }
static inline int has_avx512(void) { return 0; }
static inline int has_bfloat16(void) { return 0; }
#if defined(__aarch64__)
#define FLUSH_DENORMALS (1 << 24)
static inline void relax(void) { __asm__ volatile("yield"); }
static inline uint64_t get_float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
static inline void set_float_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
#else
#error "skdnn supports x86-64 and 64-bit Arm."
#endif
#endif

#endif
