from posix.resource cimport RUSAGE_SELF, getrusage, rusage
from posix.time cimport CLOCK_MONOTONIC, CLOCK_THREAD_CPUTIME_ID, clock_gettime, timespec


cdef inline double read_clock(int clock) noexcept nogil:
    cdef timespec time
    clock_gettime(clock, &time)
    return time.tv_sec + 1e-9 * time.tv_nsec


cdef inline double seconds() noexcept nogil:
    return read_clock(CLOCK_MONOTONIC)


cdef inline double seconds_off_core() noexcept nogil:
    """A clock that runs only while the calling thread does not."""
    return seconds() - read_clock(CLOCK_THREAD_CPUTIME_ID)


cdef inline long count_preemptions() noexcept nogil:
    """How often the system has given one of this process's cores to another thread."""
    cdef rusage usage
    getrusage(RUSAGE_SELF, &usage)
    return usage.ru_nivcsw
