/* All that differs between processors and between operating systems, but for vectors. */
#ifndef SKDNN_SYSTEM_H
#define SKDNN_SYSTEM_H

#include <stdatomic.h>
#include <stdint.h>

/* Each counter has a cache line to itself, so that spinning on one does not slow another. */
typedef struct { atomic_llong value; char rest_of_line[120]; } Counter;

/* Sequentially consistent on purpose: x86-64 would forgive less, but Arm would not. */
static inline long long counter_read(Counter *c) { return atomic_load(&c->value); }
static inline void counter_write(Counter *c, long long n) { atomic_store(&c->value, n); }
static inline long long counter_add(Counter *c, long long n) { return atomic_fetch_add(&c->value, n); }
static inline void prefetch(const void *address) { __builtin_prefetch(address); }
/* Takes back memory that other cores have read. Each line's first store waits for them, and only
   stores that stand close together wait at once. On AMD a prefetch does not help. */
static inline void claim(volatile float *values, intptr_t size) {
    for (intptr_t i = 0; i < size; i += 16) values[i] = values[i];
}

#if defined(__x86_64__)
#include <cpuid.h>
#include <xmmintrin.h>
#define FLUSH_DENORMALS 0x8040
/* __builtin_cpu_supports needs a runtime library's help, and with zig's it denies everything. */
typedef struct { unsigned a, b, c, d; } Features;
static inline Features features(unsigned leaf, unsigned subleaf) {
    Features f = {0};
    __get_cpuid_count(leaf, subleaf, &f.a, &f.b, &f.c, &f.d);
    return f;
}
static inline int has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }
/* Registers are of use only if the system saves them when it switches threads. */
static inline int saves_registers(unsigned wanted) {
    unsigned saved = 0;
    if (features(1, 0).c & bit_OSXSAVE) __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    return has_all(saved, wanted);
}
static inline int has_avx2(void) {
    return saves_registers(0x06) && features(1, 0).c & bit_FMA && features(7, 0).b & bit_AVX2;
}
static inline int has_avx512(void) {
    unsigned wanted = bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL;
    return saves_registers(0xe6) && has_all(features(7, 0).b, wanted);
}
static inline int is_amd(void) { return features(0, 0).b == signature_AMD_ebx; }
/* Intel's bfloat16 instruction does less in a cycle than its float32 one, so only AMD's counts. */
static inline int has_bfloat16(void) {
    return has_avx512() && features(7, 1).a & bit_AVX512BF16 && is_amd();
}
static inline void relax(void) { _mm_pause(); }
static inline uint64_t get_float_mode(void) { return _mm_getcsr(); }
static inline void set_float_mode(uint64_t mode) { _mm_setcsr(mode); }
#elif defined(__aarch64__)
#define FLUSH_DENORMALS (1 << 24)
static inline int has_avx2(void) { return 0; }
static inline int has_avx512(void) { return 0; }
static inline int is_amd(void) { return 0; }
static inline int has_bfloat16(void) { return 0; }
/* On most Arm cores `yield` takes no time, so a spin would end too soon. */
static inline void relax(void) { __asm__ volatile("isb"); }
static inline uint64_t get_float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
static inline void set_float_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
#else
#error "skdnn supports x86-64 and 64-bit Arm."
#endif

#if defined(_WIN32)
#define WIN32_LEAN_AND_MEAN
#define NOGDI
#include <process.h>
#include <windows.h>
typedef HANDLE Thread;
typedef unsigned ThreadResult;
typedef struct { SRWLOCK lock; CONDITION_VARIABLE wake; } Room;

static inline double seconds(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / rate.QuadPart;
}
/* Windows counts a thread's time in ticks of 16 ms, which is too coarse. But it says whether a
   yield gave the core away, and a crowded team loses its cores when it yields at its barriers. */
#define COUNTS_PREEMPTIONS 0
static _Thread_local double seconds_given_away;
static inline double seconds_off_core(void) { return seconds_given_away; }
static inline long count_preemptions(void) { return 0; }
static inline void offer_core(void) {
    double start = seconds();
    if (SwitchToThread()) seconds_given_away += seconds() - start;
}

static inline int start_thread(Thread *thread, ThreadResult (*work)(void *), void *argument) {
    return (*thread = (HANDLE)_beginthreadex(NULL, 0, work, argument, 0, NULL)) != NULL;
}
static inline void join_thread(Thread thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}
static inline void open_room(Room *r) { *r = (Room){SRWLOCK_INIT, CONDITION_VARIABLE_INIT}; }
static inline void close_room(Room *r) {}
static inline void lock_room(Room *r) { AcquireSRWLockExclusive(&r->lock); }
static inline void unlock_room(Room *r) { ReleaseSRWLockExclusive(&r->lock); }
static inline void wake_room(Room *r) { WakeAllConditionVariable(&r->wake); }
static inline void sleep_in_room(Room *r) {
    double start = seconds();
    SleepConditionVariableSRW(&r->wake, &r->lock, INFINITE, 0);
    seconds_given_away += seconds() - start;
}
#else
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <time.h>
typedef pthread_t Thread;
typedef void *ThreadResult;
typedef struct { pthread_mutex_t lock; pthread_cond_t wake; } Room;

static inline double read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}
static inline double seconds(void) { return read_clock(CLOCK_MONOTONIC); }
#define COUNTS_PREEMPTIONS 1
static inline double seconds_off_core(void) { return seconds() - read_clock(CLOCK_THREAD_CPUTIME_ID); }
static inline long count_preemptions(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nivcsw;
}
static inline void offer_core(void) { sched_yield(); }

static inline int start_thread(Thread *thread, ThreadResult (*work)(void *), void *argument) {
    return pthread_create(thread, NULL, work, argument) == 0;
}
static inline void join_thread(Thread thread) { pthread_join(thread, NULL); }
static inline void open_room(Room *r) { pthread_mutex_init(&r->lock, NULL); pthread_cond_init(&r->wake, NULL); }
static inline void close_room(Room *r) { pthread_cond_destroy(&r->wake); pthread_mutex_destroy(&r->lock); }
static inline void lock_room(Room *r) { pthread_mutex_lock(&r->lock); }
static inline void unlock_room(Room *r) { pthread_mutex_unlock(&r->lock); }
static inline void wake_room(Room *r) { pthread_cond_broadcast(&r->wake); }
static inline void sleep_in_room(Room *r) { pthread_cond_wait(&r->wake, &r->lock); }
#endif

#endif
