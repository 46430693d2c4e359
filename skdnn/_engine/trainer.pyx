"""The minibatch loop."""

import numpy as np

from skdnn._engine.layers.base cimport tuple_item
from skdnn._engine.loss cimport Loss
from skdnn._engine.memory cimport Block
from skdnn._engine.random cimport draw, draw_below
from skdnn._engine.simulation cimport now

SECONDS_WITHOUT_GIL = 0.05
# A loss this many times the first has diverged, though dying units may yet keep it finite.
cdef double DIVERGED_RATIO = 1e12


cdef enum:
    MOST_PARTS = 32


cdef enum Stream:
    SHUFFLE
    NOISE


cdef void train_on_thread(void* trainer, int thread) noexcept nogil:
    (<Trainer>trainer).train(thread)


cdef class Trainer:
    """Trains on the rows `samples` of the networks' bound X. The seed decides all noise.

    The data may be in parts, such as short and long signals, each with its own loss and network on
    the same weights. Samples are numbered through one part after another. A batch is drawn from
    them all, and its parts go through each stage together, so they share their batch statistics.
    """

    def __init__(self, losses, Optimiser optimiser, Team team, samples, batch_size, seed):
        networks = [(<Loss?>loss).network for loss in losses]
        self.network, self.optimiser, self.team = networks[0], optimiser, team
        self.losses, self.n_parts = tuple(losses), len(losses)
        if self.n_parts > MOST_PARTS or len({len((<Network>x).stages) for x in networks}) > 1:
            raise ValueError("The parts are too many, or their networks differ.")
        if team.size > min([x.capacity.threads for x in networks]):
            raise ValueError("The team is larger than the network allows.")
        sizes = [0] + [(<Network>x).n_samples for x in networks]
        self.first_samples = np.cumsum(sizes, dtype=np.intp)
        self.first_rows = np.cumsum([0] + [x.capacity.rows for x in networks], dtype=np.intp)
        self.chunk_rows = self.first_rows[self.n_parts]
        self.dealt = np.empty((team.size, self.chunk_rows), dtype=np.int64)
        if samples.min() < 0 or samples.max() >= sum(sizes):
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
        while self.has_rows_left() and not self.found_non_finite():
            self.network.capacity.alarm.arm()
            with nogil:
                self.train_until(now() + SECONDS_WITHOUT_GIL)
            self.network.capacity.alarm.check()
        if self.diverged or self.found_non_finite():
            return float("nan")
        self.plain_loss = self.loss_sum / self.order.shape[0]
        return (self.loss_sum + self.optimiser.take_penalty()) / self.order.shape[0]

    def found_non_finite(self):
        return any([(<Loss>loss).network.found_non_finite() for loss in self.losses])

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

    cdef PyObject* loss(self, Py_ssize_t part) noexcept nogil:
        return tuple_item(<PyObject*>self.losses, part)

    cdef void train(self, int thread) noexcept nogil:
        cdef Py_ssize_t done = self.rows_done, batch, batch_rows, position, count, n_turns, part
        cdef Chunk chunks[MOST_PARTS]  # side by side, so that a layer can find the other parts'
        cdef Chunk* chunk
        cdef Step step
        while True:
            batch, position = done // self.batch_size, done % self.batch_size
            batch_rows = min(self.batch_size, self.order.shape[0] - batch * self.batch_size)
            n_turns = (batch_rows - position + self.chunk_rows - 1) // self.chunk_rows
            count = (batch_rows - position + n_turns - 1) // n_turns
            count = self.deal(&self.order[done], count, thread, chunks)
            for part in range(self.n_parts):
                chunk = &chunks[part]
                chunk.first, chunk.weights = 0, &(<Loss>self.loss(part)).row_weights[0]
                chunk.n_shards = min((<Loss>self.loss(part)).network.capacity.shards, chunk.rows)
                chunk.position, chunk.step = position, self.first_step + batch
                chunk.noise_key = draw(draw(self.seed, NOISE), chunk.step)
                position += chunk.rows
            step = Step(batch_rows, self.rates[batch], self.average_shares[batch])
            self.train_chunks(chunks, count, thread, &step)
            done += count
            if self.pauses:
                return

    cdef Py_ssize_t deal(
        self, const int64_t* samples, Py_ssize_t count, int thread, Chunk* chunks
    ) noexcept nogil:
        """Give each sample to its part's chunk, until one is full. Return how many were given."""
        cdef Py_ssize_t part, row, i
        if self.n_parts == 1:
            chunks.samples, chunks.rows = samples, count
            return count
        for part in range(self.n_parts):
            chunks[part].samples, chunks[part].rows = &self.dealt[thread, self.first_rows[part]], 0
        for i in range(count):
            part = 0
            while samples[i] >= self.first_samples[part + 1]:
                part += 1
            row = self.first_rows[part] + chunks[part].rows
            if row == self.first_rows[part + 1]:
                return i
            self.dealt[thread, row] = samples[i] - self.first_samples[part]
            chunks[part].rows += 1
        return count

    cdef void train_chunks(
        self, const Chunk* chunks, Py_ssize_t count, int thread, const Step* step
    ) noexcept nogil:
        """There is a chunk for each part, which may be empty, and `count` rows in them all."""
        cdef Py_ssize_t n_stages = self.network.stages.shape[0] - 1, part, stage
        cdef Block block
        for part in range(self.n_parts):
            if chunks.position == 0 and (chunks[part].rows or count < step.batch_rows):
                (<Loss>self.loss(part)).network.prepare(self.team, thread)
        for stage in range(n_stages):
            if stage:
                self.team.meet()
            self.run_stage(chunks, stage, thread, step, True)
        for stage in range(n_stages - 1, -1, -1):
            self.run_stage(chunks, stage, thread, step, False)
            self.team.meet()

        if thread == 0:
            self.take_stock(chunks, count)
        for part in range(self.n_parts):
            if chunks[part].rows:
                block = (<Loss>self.loss(part)).network.block(
                    &chunks[part], thread, 0, chunks[part].n_shards
                )
                self.optimiser.step(part, &block, self.team, step)
        self.team.meet()

    cdef void run_stage(
        self, const Chunk* chunks, Py_ssize_t stage, int thread, const Step* step, bint forward
    ) noexcept nogil:
        """Take the thread's shards of each part through. The last stage ends with the loss."""
        cdef Py_ssize_t part, turn
        cdef int shard, end
        cdef PyObject* loss
        cdef Block block
        for part in range(self.n_parts):
            turn = (thread + part) % self.team.active  # or one thread would get every lone shard
            shard = chunks[part].n_shards * turn // self.team.active
            end = chunks[part].n_shards * (turn + 1) // self.team.active
            if shard == end:
                continue
            loss = self.loss(part)
            block = (<Loss>loss).network.block(&chunks[part], thread, shard, end)
            if forward and stage == 0:
                (<Loss>loss).gather(&block)
            (<Loss>loss).network.run(stage, &chunks[part], thread, shard, end, forward)
            if forward and stage == self.network.stages.shape[0] - 2:
                (<Loss>loss).evaluate(&block, 1, 1.0 / step.batch_rows)

    cdef void take_stock(self, const Chunk* chunks, Py_ssize_t count) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t part, row
        for part in range(self.n_parts):
            for row in range(chunks[part].rows):
                total += (<Loss>self.loss(part)).row_losses[row]
        if self.loss_ceiling == 0:
            self.first_loss = total / count
            self.loss_ceiling = min(DIVERGED_RATIO * max(1, self.first_loss), 1e38)
        self.diverged = not total / count <= self.loss_ceiling
        self.loss_sum += total
        self.rows_done += count
        self.pauses = not self.has_rows_left() or now() > self.deadline
