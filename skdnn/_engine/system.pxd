from libc.stdint cimport uint64_t


cdef extern from "system.h" nogil:
    ctypedef struct Counter:
        pass

    long long counter_read(Counter* counter)
    void counter_write(Counter* counter, long long n)
    long long counter_add(Counter* counter, long long n)  # returns the value before
    void prefetch(const void* address)
    void relax()

    bint has_avx2()
    bint has_avx512()
    bint has_bfloat16()

    const uint64_t FLUSH_DENORMALS
    uint64_t get_float_mode()
    void set_float_mode(uint64_t mode)
