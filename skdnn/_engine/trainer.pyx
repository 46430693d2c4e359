"""The minibatch loop."""

import numpy as np

from skdnn._engine.memory cimport Block
from skdnn._engine.random cimport draw, draw_below
from skdnn._engine.simulation cimport now

SECONDS_WITHOUT_GIL = 0.05
# A loss this many times the first has diverged, though dying units may yet keep it finite.
cdef double DIVERGED_RATIO = 1e12


cdef enum Stream:
    SHUFFLE
    NOISE


cdef void train_on_thread(void* trainer, int thread) noexcept nogil:
    (<Trainer>trainer).train(thread)


cdef class Trainer:
    """Trains on the rows `samples` of the network's bound X. The seed decides all noise."""

    def __init__(self, Loss loss, Optimiser optimiser, Team team, samples, batch_size, seed):
        self.network, self.loss, self.optimiser, self.team = loss.network, loss, optimiser, team
        if team.size > self.network.capacity.threads:
            raise ValueError("The team is larger than the network allows.")
        if samples.min() < 0 or samples.max() >= self.network.n_samples:
            raise ValueError("A sample lies outside X.")
        self.samples, self.order = samples, np.empty_like(samples)
        self.batch_size, self.seed = batch_size, seed
        self.rows_done = len(samples)  # until an epoch begins

    def begin_epoch(self, rates, int64_t first_step, shuffle_number, average_shares=None):
        """Get ready to take a step at each rate, and then to move the weights' average.

        Rows are shuffled unless `shuffle_number` is None; the same number gives the same order.
        """
        cdef Py_ssize_t n_rows = self.samples.shape[0]
        self.average_shares = np.zeros(len(rates)) if average_shares is None else average_shares
        if not len(rates) == len(self.average_shares) == (n_rows - 1) // self.batch_size + 1:
            raise ValueError("There must be one rate for each batch.")
        self.rates, self.first_step = rates, first_step
        self.rows_done, self.loss_sum, self.diverged = 0, 0, False
        if shuffle_number is None:
            self.order[:] = self.samples
        else:
            self.shuffle(draw(draw(self.seed, SHUFFLE), shuffle_number))

    def finish_epoch(self):
        """Return the mean loss with the penalty, or NaN if it diverged."""
        while self.has_rows_left() and not self.network.found_non_finite():
            self.network.capacity.alarm.arm()
            with nogil:
                self.train_until(now() + SECONDS_WITHOUT_GIL)
            self.network.capacity.alarm.check()
        if self.diverged or self.network.found_non_finite():
            return float("nan")
        self.plain_loss = self.loss_sum / self.order.shape[0]
        return (self.loss_sum + self.optimiser.take_penalty()) / self.order.shape[0]

    def run_epoch(self, *plan):
        self.begin_epoch(*plan)
        return self.finish_epoch()

    cdef void train_until(self, double deadline) noexcept nogil:
        self.deadline = deadline
        self.team.run(train_on_thread, <void*>self)

    cdef bint has_rows_left(self) noexcept nogil:
        return self.rows_done < self.order.shape[0] and not self.diverged

    cdef void shuffle(self, uint64_t key) noexcept:
        cdef Py_ssize_t i, other
        for i in range(self.samples.shape[0]):
            other = draw_below(key, i, i + 1)
            self.order[i] = self.order[other]
            self.order[other] = self.samples[i]

    cdef void train(self, int thread) noexcept nogil:
        cdef Py_ssize_t done = self.rows_done, batch, batch_rows, remaining, n_chunks
        cdef Py_ssize_t capacity = self.network.capacity.rows
        cdef Chunk chunk
        cdef Step step
        chunk.first, chunk.weights = 0, &self.loss.row_weights[0]
        while True:
            batch, chunk.position = done // self.batch_size, done % self.batch_size
            batch_rows = min(self.batch_size, self.order.shape[0] - batch * self.batch_size)
            remaining = batch_rows - chunk.position
            n_chunks = (remaining + capacity - 1) // capacity
            chunk.rows = (remaining + n_chunks - 1) // n_chunks
            chunk.n_shards = min(self.network.capacity.shards, chunk.rows)
            chunk.samples = &self.order[done]
            chunk.step = self.first_step + batch
            chunk.noise_key = draw(draw(self.seed, NOISE), chunk.step)
            step = Step(batch_rows, self.rates[batch], self.average_shares[batch])
            self.train_chunk(&chunk, thread, &step)
            done += chunk.rows
            if self.pauses:
                return

    cdef void train_chunk(self, const Chunk* chunk, int thread, const Step* step) noexcept nogil:
        cdef int shard = chunk.n_shards * thread // self.team.active
        cdef int end = chunk.n_shards * (thread + 1) // self.team.active
        cdef Block block = self.network.block(chunk, thread, shard, end)
        if chunk.position == 0:
            self.network.prepare(self.team, thread)
        if block.count:
            self.loss.gather(&block)
        self.network.run(self.team, chunk, thread, shard, end, True)
        if block.count:
            self.loss.evaluate(&block, 1, 1.0 / step.batch_rows)
        self.network.run(self.team, chunk, thread, shard, end, False)
        self.team.meet()

        if thread == 0:
            self.take_stock(chunk)
        block = self.network.block(chunk, thread, 0, chunk.n_shards)
        self.optimiser.step(&block, self.team, step)
        self.team.meet()

    cdef void take_stock(self, const Chunk* chunk) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t row
        for row in range(chunk.rows):
            total += self.loss.row_losses[row]
        if self.loss_ceiling == 0:
            self.first_loss = total / chunk.rows
            self.loss_ceiling = min(DIVERGED_RATIO * max(1, self.first_loss), 1e38)
        self.diverged = not total / chunk.rows <= self.loss_ceiling
        self.loss_sum += total
        self.rows_done += chunk.rows
        self.pauses = not self.has_rows_left() or now() > self.deadline
