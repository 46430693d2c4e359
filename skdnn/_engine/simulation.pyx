"""Projects the time that a team would take if each of its threads had a core.

A thread's clock runs only while the thread does, and a barrier sets every clock to that of the last
to arrive. So each phase costs its longest share. Traffic between caches is not simulated.
"""

from skdnn._engine.clock cimport seconds, seconds_off_core


cdef extern from * nogil:
    """
    static _Thread_local double clock_offset;
    """
    double clock_offset


cdef bint running = False
cdef double barrier_cost, started


def start(double barrier_seconds):
    """For benchmarks, on Linux or macOS, while no team is at work."""
    global running, barrier_cost, started
    running, barrier_cost = True, barrier_seconds
    started = now()


def stop():
    """The projected seconds since `start`, on the same thread."""
    global running
    cdef double elapsed = now() - started
    running = False
    return elapsed


cdef bint is_on() noexcept nogil:
    return running


cdef double now() noexcept nogil:
    """The calling thread's clock, or the real one outside a simulation."""
    return seconds() - seconds_off_core() + clock_offset if running else seconds()


cdef void leave_barrier(double last_arrival) noexcept nogil:
    global clock_offset
    clock_offset += last_arrival + barrier_cost - now()
