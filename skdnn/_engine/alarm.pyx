"""Lets Ctrl-C through while the engine runs, however long a step is."""

from cpython.exc cimport PyErr_CheckSignals

from skdnn._engine.clock cimport seconds
from skdnn._engine.system cimport counter_read, counter_write


cdef extern from "pythread.h" nogil:
    unsigned long PyThread_get_thread_ident()


cdef double POLL_SECONDS = 0.1


cdef class Alarm:
    """Once it rings, threads skip their work but still meet, and the results mean nothing."""

    cdef void arm(self) noexcept:
        """The calling thread does this before it lets go of the GIL."""
        self.caller, self.next_poll = PyThread_get_thread_ident(), seconds() + POLL_SECONDS

    cdef bint rings(self) noexcept nogil:
        if PyThread_get_thread_ident() == self.caller and seconds() > self.next_poll:
            self.poll()
        return counter_read(&self.has_rung)

    # Not a block in `rings`: a function that holds one takes the GIL on every return.
    cdef void poll(self) noexcept with gil:
        try:
            if self.error is None:
                PyErr_CheckSignals()
        except BaseException as error:
            self.error = error
            counter_write(&self.has_rung, 1)
        self.next_poll = seconds() + POLL_SECONDS

    cdef int check(self) except -1:
        """Raise what a signal's handler has raised, or now raises."""
        error, self.error = self.error, None
        counter_write(&self.has_rung, 0)
        if error is not None:
            raise error
        return PyErr_CheckSignals()
