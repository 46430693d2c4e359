"""Trains networks side by side. Each has threads to itself, so none waits for another."""

from cpython.ref cimport PyObject

from skdnn._engine.alarm cimport Alarm
from skdnn._engine.layers.base cimport tuple_item
from skdnn._engine.simulation cimport now
from skdnn._engine.system cimport Counter, counter_add, counter_write
from skdnn._engine.team cimport Team
from skdnn._engine.trainer cimport SECONDS_WITHOUT_GIL, Trainer


cdef struct Queue:
    PyObject* trainers  # a tuple
    Py_ssize_t length
    Counter next
    double deadline


cdef void work_through(void* argument, int thread) noexcept nogil:
    cdef Queue* queue = <Queue*>argument
    cdef PyObject* trainer
    cdef Py_ssize_t index
    while True:
        index = counter_add(&queue.next, 1)
        if index >= queue.length:
            return
        trainer = tuple_item(queue.trainers, index)
        (<Trainer>trainer).train_until(queue.deadline)
        if now() > queue.deadline:
            return


def train_side_by_side(Team team, trainers):
    """Take each trainer through the epoch that it has begun. A thread of `team` leads its own."""
    cdef Queue queue
    cdef Trainer trainer = trainers[0]
    cdef Alarm alarm = trainer.network.capacity.alarm
    for trainer in trainers:
        if trainer.team is team or trainer.network.capacity.alarm is not alarm:
            raise ValueError("The trainers in a bag must have their own teams, and one capacity.")
    while True:
        unfinished = tuple([trainer for trainer in trainers if trainer.has_rows_left()])
        if not unfinished:
            return
        queue.trainers, queue.length = <PyObject*>unfinished, len(unfinished)
        counter_write(&queue.next, 0)
        alarm.arm()
        with nogil:
            queue.deadline = now() + SECONDS_WITHOUT_GIL
            team.run(work_through, &queue)
        alarm.check()
