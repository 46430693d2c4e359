cdef bint is_on() noexcept nogil
cdef double now() noexcept nogil
cdef void leave_barrier(double last_arrival) noexcept nogil
