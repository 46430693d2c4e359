from skdnn._engine.system cimport Counter


cdef extern from "<pthread.h>" nogil:
    ctypedef struct pthread_t:
        pass
    ctypedef struct pthread_mutex_t:
        pass
    ctypedef struct pthread_cond_t:
        pass


ctypedef void (*Job)(void* argument, int thread) noexcept nogil


cdef struct Crew:
    Counter size, arrived, generation, sleepers, next_number
    pthread_mutex_t mutex
    pthread_cond_t wake
    Job job  # NULL sends the workers home
    void* argument


cdef class Team:
    cdef readonly int size
    cdef int requested
    cdef Crew crew
    cdef pthread_t* workers

    cdef void run(self, Job job, void* argument) noexcept nogil
    cdef void meet(self) noexcept nogil
