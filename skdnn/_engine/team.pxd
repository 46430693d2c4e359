from skdnn._engine.system cimport Counter, Room, Thread


ctypedef void (*Job)(void* argument, int thread) noexcept nogil


cdef struct Crew:
    Counter size, arrived, generation, sleepers, next_number
    Counter lost_microseconds  # when a thread wanted a core and had none
    Room room
    double last_arrivals[2]  # in a simulation
    # Plain memory: written before the barrier that starts a job, and read after it.
    Job job  # NULL sends the workers home
    void* argument


cdef class Team:
    cdef readonly int size  # the most threads that a job may see
    cdef readonly int active  # how many the present job has
    cdef int requested
    cdef bint gives_way
    cdef double busy_seconds  # since the present trial began
    cdef long preemptions  # when it began
    cdef Crew crew
    cdef Thread* workers

    cdef void set_active(self, int active) noexcept nogil
    cdef void give_way(self, double busy_seconds) noexcept nogil
    cdef void run(self, Job job, void* argument) noexcept nogil
    cdef void meet(self) noexcept nogil
