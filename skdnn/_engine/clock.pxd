cdef extern from "system.h" nogil:
    double seconds()
    double seconds_off_core()  # a clock that runs only while the calling thread does not

    const bint COUNTS_PREEMPTIONS
    long count_preemptions()  # how often one of this process's cores went to another thread
