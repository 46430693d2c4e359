from skdnn._engine.system cimport Counter


cdef class Alarm:
    cdef unsigned long caller  # the thread that may have signals to handle
    cdef double next_poll
    cdef Counter has_rung
    cdef object error

    cdef void arm(self) noexcept
    cdef bint rings(self) noexcept nogil
    cdef void poll(self) noexcept with gil
    cdef int check(self) except -1
