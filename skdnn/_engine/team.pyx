"""A team of threads that lives for one call.

OpenMP would hang in a forked child and spin for milliseconds on a busy machine.
"""

from libc.stdint cimport uint64_t
from libc.stdlib cimport free, malloc

from skdnn._engine cimport simulation, system
from skdnn._engine.clock cimport COUNTS_PREEMPTIONS, count_preemptions, seconds, seconds_off_core
from skdnn._engine.system cimport ThreadResult, counter_add, counter_read, counter_write


cdef enum:
    SPINS = 100  # a few microseconds
    YIELDS = 2000  # about a millisecond

cdef double TRIAL_SECONDS = 0.04
cdef double TOLERATED_LOST_CORES = 0.45
cdef long TOLERATED_PREEMPTIONS = 6
cdef double CROWDED_SECONDS = 0.4


cdef void await_generation(Crew* crew, long long generation, bint in_job) noexcept nogil:
    """Spin while the wait may be short, then let other threads have the core, then sleep."""
    cdef int attempt
    for attempt in range(SPINS + YIELDS):
        if counter_read(&crew.generation) != generation:
            return
        if attempt < SPINS:
            system.relax()
        else:
            system.offer_core()
    cdef double fell_asleep = seconds()
    system.lock_room(&crew.room)
    # This writes `sleepers` and reads `generation`; the last to arrive does the reverse. All four
    # fall in one order, so at least one side sees the other. Acquire and release would not do.
    counter_add(&crew.sleepers, 1)
    while counter_read(&crew.generation) == generation:
        system.sleep_in_room(&crew.room)
    counter_add(&crew.sleepers, -1)
    system.unlock_room(&crew.room)
    if in_job:  # this thread gave up its core by choice
        counter_add(&crew.lost_microseconds, <long long>(1e6 * (fell_asleep - seconds())))


cdef void synchronise(Crew* crew, bint in_job) noexcept nogil:
    """What any thread wrote before this, every thread can read after it.

    Each arrival releases its thread's writes, and the last acquires them all. It releases them
    again with the new generation, which the others acquire by reading it.
    """
    # Read before arriving, after which the generation may move on at any moment.
    cdef long long generation = counter_read(&crew.generation)
    cdef long long arrived = counter_add(&crew.arrived, 1) + 1
    if arrived < counter_read(&crew.size):
        await_generation(crew, generation, in_job)
        return
    # In this order, so that a thread that hurries to the next barrier counts from zero.
    counter_write(&crew.arrived, 0)
    counter_write(&crew.generation, generation + 1)
    if counter_read(&crew.sleepers):
        system.lock_room(&crew.room)  # so as not to come between a sleeper's check and its sleep
        system.wake_room(&crew.room)
        system.unlock_room(&crew.room)


cdef void barrier(Crew* crew, bint in_job=False) noexcept nogil:
    if not simulation.is_on():
        synchronise(crew, in_job)
        return
    # Two places, since a thread may reach the next barrier before another has left this one.
    cdef double* last_arrival = &crew.last_arrivals[counter_read(&crew.generation) % 2]
    cdef double arrival = simulation.now()
    system.lock_room(&crew.room)
    last_arrival[0] = max(last_arrival[0], arrival)
    system.unlock_room(&crew.room)
    synchronise(crew, in_job)
    simulation.leave_barrier(last_arrival[0])


cdef void run_flushing_denormals(Job job, void* argument, int thread) noexcept nogil:
    # Adam's moments decay into denormals, which would slow late epochs several times over.
    cdef uint64_t mode = system.get_float_mode()
    system.set_float_mode(mode | system.FLUSH_DENORMALS)
    job(argument, thread)
    system.set_float_mode(mode)


cdef void do_share(Crew* crew, int thread) noexcept nogil:
    cdef double before = seconds_off_core()
    run_flushing_denormals(crew.job, crew.argument, thread)
    counter_add(&crew.lost_microseconds, <long long>(1e6 * (seconds_off_core() - before)))
    barrier(crew)


cdef ThreadResult work(void* argument) noexcept nogil:
    cdef Crew* crew = <Crew*>argument
    cdef int thread = counter_add(&crew.next_number, 1)
    while True:
        barrier(crew)
        if not crew.job:
            return 0
        do_share(crew, thread)


# What the last crowded team learned, so that a search's next fit need not find it out again.
# The count is written before the time and read after it, so a reader never finds it unset.
cdef Counter free_cores, crowded_until_microseconds


cdef class Team:
    """The calling thread and, inside a `with` block, up to `size - 1` workers.

    It is smaller if the system refuses a thread. If it `gives_way`, it also sheds threads for a
    while when other work takes their cores, since every barrier would wait for the scheduler.
    Neither changes a result.
    """

    def __init__(self, int size, bint gives_way=False):
        self.requested, self.gives_way = size, gives_way
        self.size = self.active = 1

    def __enter__(self):
        if self.requested <= 1:
            return self
        self.workers = <Thread*>malloc(self.requested * sizeof(Thread))
        if not self.workers:
            raise MemoryError()
        system.open_room(&self.crew.room)
        self.size, self.preemptions = self.requested, count_preemptions()
        if not self.gives_way:
            self.set_active(self.size)
        return self

    def __exit__(self, *_):
        if not self.workers:
            return
        with nogil:
            self.set_active(1)
        system.close_room(&self.crew.room)
        free(self.workers)
        self.workers, self.size = NULL, 1

    cdef void set_active(self, int active) noexcept nogil:
        cdef int thread
        if active == self.active:
            return
        if self.active > 1:
            self.crew.job = NULL
            barrier(&self.crew)
        for thread in range(1, self.active):
            system.join_thread(self.workers[thread])
        counter_write(&self.crew.size, active)
        counter_write(&self.crew.next_number, 1)
        self.active = 1
        while self.active < active:
            if not system.start_thread(&self.workers[self.active], work, &self.crew):
                self.size = self.active
                break
            self.active += 1
        # Workers may read either size: neither is reached until this thread arrives.
        counter_write(&self.crew.size, self.active)

    cdef void run(self, Job job, void* argument) noexcept nogil:
        """Call `job` on every active thread and wait for them all. A team of one can be shared."""
        cdef double start = seconds()
        if self.gives_way and self.size > 1:
            if 1e6 * start < counter_read(&crowded_until_microseconds):
                self.set_active(min(self.size, counter_read(&free_cores)))
            else:
                self.set_active(self.size)
        if self.active == 1:
            run_flushing_denormals(job, argument, 0)
            return
        self.crew.job, self.crew.argument = job, argument
        barrier(&self.crew)
        do_share(&self.crew, 0)
        if self.gives_way:
            self.give_way(seconds() - start)

    cdef void give_way(self, double busy_seconds) noexcept nogil:
        self.busy_seconds += busy_seconds
        if self.busy_seconds < TRIAL_SECONDS:
            return
        cdef double lost_seconds = 1e-6 * counter_read(&self.crew.lost_microseconds)
        cdef double lost_cores = lost_seconds / self.busy_seconds
        cdef long preemptions = count_preemptions() - self.preemptions
        cdef double until = seconds() + CROWDED_SECONDS
        counter_write(&self.crew.lost_microseconds, 0)
        self.busy_seconds, self.preemptions = 0, self.preemptions + preemptions
        # A virtual machine loses time without preemptions, and fewer threads would not help.
        cdef bint preempted = preemptions > TOLERATED_PREEMPTIONS or not COUNTS_PREEMPTIONS
        if lost_cores > TOLERATED_LOST_CORES and preempted:
            counter_write(&free_cores, max(1, self.active - <int>(lost_cores + 0.75)))
            counter_write(&crowded_until_microseconds, <long long>(1e6 * until))

    cdef void meet(self) noexcept nogil:
        if self.active > 1:
            barrier(&self.crew, True)


cdef void meet_often(void* team, int thread) noexcept nogil:
    cdef int _
    for _ in range(100_000):
        (<Team>team).meet()


def time_barrier(Team team):
    """The seconds that one barrier takes."""
    cdef double start = seconds()
    with nogil:
        team.run(meet_often, <void*>team)
    return (seconds() - start) / 100_000
