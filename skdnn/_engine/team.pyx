"""A team of threads that lives for one call.

OpenMP would hang in a forked child and spin for milliseconds on a busy machine.
"""

from libc.stdint cimport uint64_t
from libc.stdlib cimport free, malloc

from skdnn._engine cimport system
from skdnn._engine.system cimport counter_add, counter_read, counter_write


cdef extern from "<pthread.h>" nogil:
    int pthread_create(pthread_t*, void*, void* (*)(void*) noexcept nogil, void*)
    int pthread_join(pthread_t, void**)
    int pthread_mutex_init(pthread_mutex_t*, void*)
    int pthread_mutex_destroy(pthread_mutex_t*)
    int pthread_mutex_lock(pthread_mutex_t*)
    int pthread_mutex_unlock(pthread_mutex_t*)
    int pthread_cond_init(pthread_cond_t*, void*)
    int pthread_cond_destroy(pthread_cond_t*)
    int pthread_cond_wait(pthread_cond_t*, pthread_mutex_t*)
    int pthread_cond_broadcast(pthread_cond_t*)

cdef extern from "<sched.h>" nogil:
    int sched_yield()

cdef enum:
    SPINS = 100  # a few microseconds
    YIELDS = 2000  # about a millisecond


cdef void wait_for_next_generation(Crew* crew, long long generation) noexcept nogil:
    """Spin while the wait may be short, then let other threads have the core, then sleep."""
    cdef int attempt
    for attempt in range(SPINS + YIELDS):
        if counter_read(&crew.generation) != generation:
            return
        if attempt < SPINS:
            system.relax()
        else:
            sched_yield()
    pthread_mutex_lock(&crew.mutex)
    counter_add(&crew.sleepers, 1)
    while counter_read(&crew.generation) == generation:
        pthread_cond_wait(&crew.wake, &crew.mutex)
    counter_add(&crew.sleepers, -1)
    pthread_mutex_unlock(&crew.mutex)


cdef void barrier(Crew* crew) noexcept nogil:
    cdef long long generation = counter_read(&crew.generation)
    cdef long long arrived = counter_add(&crew.arrived, 1) + 1
    if arrived < counter_read(&crew.size):
        wait_for_next_generation(crew, generation)
        return
    counter_write(&crew.arrived, 0)
    counter_write(&crew.generation, generation + 1)
    if counter_read(&crew.sleepers):
        pthread_mutex_lock(&crew.mutex)
        pthread_cond_broadcast(&crew.wake)
        pthread_mutex_unlock(&crew.mutex)


cdef void run_flushing_denormals(Job job, void* argument, int thread) noexcept nogil:
    # Adam's moments decay into denormals, which would slow late epochs several times over.
    cdef uint64_t mode = system.get_float_mode()
    system.set_float_mode(mode | system.FLUSH_DENORMALS)
    job(argument, thread)
    system.set_float_mode(mode)


cdef void* work(void* argument) noexcept nogil:
    cdef Crew* crew = <Crew*>argument
    cdef int thread = counter_add(&crew.next_number, 1)
    while True:
        barrier(crew)
        if not crew.job:
            return NULL
        run_flushing_denormals(crew.job, crew.argument, thread)
        barrier(crew)


cdef class Team:
    """The calling thread and, inside a `with` block, up to `size - 1` workers.

    If the system refuses a thread the team is smaller, which changes no result.
    """

    def __init__(self, int size):
        self.requested = size
        self.size = 1

    def __enter__(self):
        if self.requested <= 1:
            return self
        self.workers = <pthread_t*>malloc(self.requested * sizeof(pthread_t))
        if not self.workers:
            raise MemoryError()
        pthread_mutex_init(&self.crew.mutex, NULL)
        pthread_cond_init(&self.crew.wake, NULL)
        counter_write(&self.crew.size, self.requested)
        counter_write(&self.crew.next_number, 1)
        while self.size < self.requested:
            if pthread_create(&self.workers[self.size], NULL, work, &self.crew) != 0:
                break
            self.size += 1
        counter_write(&self.crew.size, self.size)
        return self

    def __exit__(self, *_):
        cdef int thread
        if not self.workers:
            return
        self.crew.job = NULL
        with nogil:
            self.meet()
            for thread in range(1, self.size):
                pthread_join(self.workers[thread], NULL)
        pthread_cond_destroy(&self.crew.wake)
        pthread_mutex_destroy(&self.crew.mutex)
        free(self.workers)
        self.workers, self.size = NULL, 1

    cdef void run(self, Job job, void* argument) noexcept nogil:
        """Call `job` on every thread and wait for them all. A team of one can be shared."""
        if self.size > 1:
            self.crew.job, self.crew.argument = job, argument
        self.meet()
        run_flushing_denormals(job, argument, 0)
        self.meet()

    cdef void meet(self) noexcept nogil:
        if self.size > 1:
            barrier(&self.crew)
