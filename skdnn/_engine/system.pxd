from libc.stdint cimport uint64_t


cdef extern from "system.h" nogil:
    ctypedef struct Counter:
        pass

    long long counter_read(Counter* counter)
    void counter_write(Counter* counter, long long n)
    long long counter_add(Counter* counter, long long n)  # returns the value before
    void prefetch(const void* address)
    void claim(float* values, Py_ssize_t size)
    void relax()

    bint has_avx2()
    bint has_avx512()
    bint is_amd()
    bint has_bfloat16()

    const uint64_t FLUSH_DENORMALS
    uint64_t get_float_mode()
    void set_float_mode(uint64_t mode)

    ctypedef struct Thread:
        pass
    ctypedef size_t ThreadResult  # an integer or a pointer; only ever zero

    bint start_thread(Thread* thread, ThreadResult (*work)(void*) noexcept nogil, void* argument)
    void join_thread(Thread thread)
    void offer_core()  # to any thread that is waiting for one

    ctypedef struct Room:  # a lock and a condition variable
        pass

    void open_room(Room* room)
    void close_room(Room* room)
    void lock_room(Room* room)
    void unlock_room(Room* room)
    void sleep_in_room(Room* room)  # unlocks it meanwhile, and may wake for no reason
    void wake_room(Room* room)
