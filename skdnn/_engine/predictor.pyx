"""The forward pass over many rows. Threads take chunks in turn, and never wait for each other."""

import numpy as np

from libc.math cimport exp, isfinite
from libc.stdint cimport int64_t

from skdnn._engine.loss cimport Loss
from skdnn._engine.memory cimport Block, Chunk, Tensor
from skdnn._engine.network cimport Network
from skdnn._engine.system cimport Counter, counter_add, counter_read, counter_write
from skdnn._engine.team cimport Team


cpdef enum Link:
    IDENTITY
    SOFTMAX
    LOGISTIC  # each output by itself
    TWO_CLASSES  # one output gives two probabilities


cdef inline double logistic(double z) noexcept nogil:
    return 1 / (1 + exp(-z))


cdef void apply_link(Link link, double* values, Py_ssize_t count) noexcept nogil:
    cdef double largest = values[0], total = 0
    cdef Py_ssize_t i
    if link == Link.TWO_CLASSES:
        values[0], values[1] = logistic(-values[0]), logistic(values[0])
    elif link == Link.LOGISTIC:
        for i in range(count):
            values[i] = logistic(values[i])
    elif link == Link.SOFTMAX:
        for i in range(count):
            largest = max(largest, values[i])
        for i in range(count):
            values[i] = exp(values[i] - largest)
            total += values[i]
        for i in range(count):
            values[i] /= total


cdef void predict_on_thread(void* predictor, int thread) noexcept nogil:
    (<Predictor>predictor).predict(thread)


cdef class Predictor:
    """Serves one call at a time, and only reads the weights."""

    cdef readonly Network network
    cdef Py_ssize_t n_outputs, thread_rows
    cdef int64_t[::1] slots  # each tensor row's index in X
    cdef double[:, ::1] outputs  # a row for each thread
    cdef Counter next_row, non_finite_outputs

    # The current call.
    cdef Team team
    cdef Py_ssize_t n_rows, chunk_rows
    cdef const int64_t[::1] samples
    cdef Loss loss
    cdef const double[::1] logit_scales
    cdef Link link
    cdef float[:, ::1] single_result
    cdef double[:, ::1] double_result

    def __init__(self, Network network):
        self.network = network
        self.n_outputs = network.output.pixels * network.output.channels
        self.thread_rows = network.capacity.rows // network.capacity.threads
        self.slots = np.zeros(network.capacity.rows, dtype=np.int64)
        self.outputs = np.zeros((network.capacity.threads, self.n_outputs + 16))
        self.single_result = self.double_result = None

    def count_columns(self, Link link):
        return self.n_outputs + (link == Link.TWO_CLASSES)

    def write_outputs(self, Team team, X, Link link, result):
        """Fill a float32 or float64 row for each row of X. Return whether all was finite."""
        if result.shape != (X.shape[0], self.count_columns(link)):
            raise ValueError("The result does not match X and the network's outputs.")
        self.link = link
        if result.itemsize == 4:
            self.single_result = result
        else:
            self.double_result = result
        self.network.bind(X)
        try:
            return self.run(team, self.network.n_samples)
        finally:
            self.network.bind(None)

    def mean_losses(self, Team team, Loss loss, samples, logit_scales):
        """The mean weighted loss over some rows of the bound X, for the logits times each scale.

        They are NaN if anything is not finite.
        """
        if samples.min() < 0 or samples.max() >= self.network.n_samples:
            raise ValueError("A sample lies outside X.")
        if loss.network is not self.network:
            raise ValueError("The loss belongs to another network.")
        losses = np.empty((len(logit_scales), len(samples)))
        self.loss, self.samples, self.double_result = loss, samples, losses
        self.logit_scales = logit_scales
        if not self.run(team, len(samples)):
            losses[:] = np.nan
        return losses.mean(axis=1)

    cdef bint run(self, Team team, Py_ssize_t n_rows) except -1:
        if team.size > self.network.capacity.threads:
            raise ValueError("The team is larger than the network allows.")
        self.team, self.n_rows = team, n_rows
        self.chunk_rows = min(self.thread_rows, max(1, (n_rows + team.size - 1) // team.size))
        counter_write(&self.next_row, 0)
        counter_write(&self.non_finite_outputs, 0)
        self.network.capacity.alarm.arm()
        with nogil:
            team.run(predict_on_thread, <void*>self)
        self.single_result = self.double_result = self.samples = None
        self.team = self.loss = None
        self.network.capacity.alarm.check()
        return not (counter_read(&self.non_finite_outputs) or self.network.found_non_finite())

    cdef void predict(self, int thread) noexcept nogil:
        cdef Py_ssize_t start, row
        cdef Block block
        cdef Chunk chunk = Chunk(
            first=thread * self.thread_rows, rows=0, n_shards=1, samples=&self.slots[0],
            weights=NULL, position=0, step=0, noise_key=0,
        )
        self.network.prepare(self.team, thread)
        while True:
            start = counter_add(&self.next_row, self.chunk_rows)
            if start >= self.n_rows or self.network.capacity.alarm.rings():
                return
            chunk.rows = min(self.chunk_rows, self.n_rows - start)
            for row in range(chunk.rows):
                self.slots[chunk.first + row] = (
                    start + row if self.loss is None else self.samples[start + row]
                )
            self.network.run(0, &chunk, thread, 0, 1, True)
            block = self.network.block(&chunk, thread, 0, 1)
            if self.loss is None:
                self.write_block(&block, self.network.output, start)
            else:
                self.write_losses(&block, start)

    cdef void write_losses(self, const Block* block, Py_ssize_t start) noexcept nogil:
        cdef Py_ssize_t scale, row
        self.loss.gather(block)
        for scale in range(self.logit_scales.shape[0]):
            self.loss.evaluate(block, self.logit_scales[scale], 0)
            for row in range(block.count):
                self.double_result[scale, start + row] = self.loss.row_losses[block.first + row]

    cdef void write_block(self, const Block* block, Tensor output, Py_ssize_t start) noexcept nogil:
        cdef const float* values = output.values.of(block)
        cdef double* row_outputs = &self.outputs[block.thread, 0]
        cdef Py_ssize_t row, pixel, i
        for row in range(start, start + block.count):
            for pixel in range(output.pixels):
                for i in range(output.channels):
                    row_outputs[pixel * output.channels + i] = values[i]
                    if not isfinite(values[i]):
                        counter_write(&self.non_finite_outputs, 1)
                values += output.stride
            apply_link(self.link, row_outputs, self.n_outputs)
            for i in range(self.n_outputs + (self.link == Link.TWO_CLASSES)):
                if self.single_result is None:
                    self.double_result[row, i] = row_outputs[i]
                else:
                    self.single_result[row, i] = row_outputs[i]
