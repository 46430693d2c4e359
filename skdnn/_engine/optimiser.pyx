"""The second phase of a step: each thread computes tiles of the gradient and applies them."""

import numpy as np

from cpython.ref cimport PyObject
from libc.math cimport pow, sqrt
from libc.string cimport memcpy

from skdnn._engine.kernels.contracts cimport SolverKind
from skdnn._engine.layers.base cimport Layer, tuple_item
from skdnn._engine.system cimport claim
from skdnn._engine.whitener cimport Whitener

from skdnn._engine.memory import zeros

cdef enum:
    # Threads split a parameter between granules, and penalties are summed by granule, so that no
    # sum depends on the number of threads.
    GRANULE_FLOATS = 1024
    GRANULE_ROWS = 8
    TILE_FLOATS = 32 * 1024
    TILE_ROWS = 48  # tiles hold whole register tiles


cdef inline Py_ssize_t rows_in_tile(Py_ssize_t stride, Py_ssize_t granule) noexcept nogil:
    cdef Py_ssize_t unit = granule * (TILE_ROWS // GRANULE_ROWS)
    return unit * max(1, TILE_FLOATS // (unit * stride))


cdef class Optimiser:
    """Until `configure` gives it a rule, it only sums each batch's gradient into `gradient`.

    That buffer is laid out like the parameters', of `size` floats. There is a network for each of
    the trainer's parts, and they have the same weights.
    """

    def __init__(self, networks, Py_ssize_t size):
        cdef Network network = networks[0]
        self.network = network
        self.kernels = network.capacity.instruction_set.kernels
        table, granules, largest_tile = [], 0, 0
        for layer in network.layers:
            for parameter in layer.parameters:
                if parameter.rate_factor == 0:
                    continue
                granule = GRANULE_ROWS * max(1, GRANULE_FLOATS // (GRANULE_ROWS * parameter.stride))
                table.append((layer.number, granule, granules))
                granules += (parameter.rows + granule - 1) // granule
                rows = min(parameter.rows, rows_in_tile(parameter.stride, granule))
                largest_tile = max(largest_tile, rows * parameter.stride)
        self.table = np.array(table, dtype=np.intp)
        layers = [layer for each in networks for layer in each.layers]
        self.parameters = tuple([x for layer in layers for x in layer.parameters if x.rate_factor])
        self.owners = tuple([layer for layer in layers for x in layer.parameters if x.rate_factor])
        places = [(x.offset, x.rows, x.stride) for x in self.parameters]
        if places != places[:len(table)] * len(networks):
            raise ValueError("The networks do not have the same parameters.")
        self.tiles = zeros(network.capacity.threads, largest_tile)
        self.summed = self.gradient = zeros(1, size)[0]
        self.penalties = np.zeros(granules)

    def configure(
        self, SolverKind solver, moments, *, momentum, nesterov, beta_1, beta_2, epsilon, l1, l2,
        weight_decay, averages=None, bounds=None,
    ):
        """The two `moments`, any `averages` and any two `bounds` are laid out like the weights."""
        for state in (*moments, averages, *(() if bounds is None else bounds)):
            if state is not None and state.shape != self.gradient.shape:
                raise ValueError("The solver's state does not match the parameters.")
        self.first_moments, self.second_moments = moments
        self.updates, self.averages, self.weight_decay = True, averages, weight_decay
        self.box = None if bounds is None else Box(*bounds)
        self.whitens = solver == SolverKind.MUON
        self.whiteners = tuple([
            Whitener(parameter, self.network.capacity) if self.whitens and parameter.whitened
            else None
            for parameter in self.parameters[:self.table.shape[0]]
        ])
        self.rule = Update(
            solver=solver, rate=0, momentum=momentum, beta_1=beta_1, beta_2=beta_2,
            epsilon=epsilon, nesterov=nesterov, l1=l1, l2=l2, shrinkage=1,
        )

    def take_penalty(self):
        """The penalty summed over the rows seen since the last call."""
        cdef double total = 0
        cdef Py_ssize_t granule
        for granule in range(self.penalties.shape[0]):
            total += self.penalties[granule]
            self.penalties[granule] = 0
        return total

    cdef Update rule_at(self, int64_t step, double rate) noexcept nogil:
        cdef Update rule = self.rule
        rule.rate, rule.shrinkage = rate, 1 - rate * self.weight_decay
        if rule.solver in (SolverKind.ADAM, SolverKind.MUON):  # the moments start at zero
            rule.rate *= sqrt(1 - pow(rule.beta_2, step + 1)) / (1 - pow(rule.beta_1, step + 1))
        return rule

    cdef void step(
        self, Py_ssize_t part, const Block* block, Team team, const Step* step
    ) noexcept nogil:
        """Do one thread's share for the chunk, which is the block. The batch's last one updates."""
        cdef bint is_first = block.chunk.position == 0
        cdef bint updates = self.updates and block.chunk.position + block.count == step.batch_rows
        cdef float* tile = &self.tiles[block.thread, 0]
        cdef Update rule = self.rule_at(block.chunk.step, step.rate)
        cdef int n_threads = team.active
        cdef float* summed
        cdef PyObject* parameter
        cdef PyObject* owner
        cdef Py_ssize_t index, rows, stride, granule, granules, turn, first, end, count
        for index in range(self.table.shape[0]):
            parameter = tuple_item(<PyObject*>self.parameters, part * self.table.shape[0] + index)
            owner = tuple_item(<PyObject*>self.owners, part * self.table.shape[0] + index)
            rows, stride = (<Parameter>parameter).rows, (<Parameter>parameter).stride
            granule = self.table[index, 1]
            granules = (rows + granule - 1) // granule
            turn = (block.thread + index + self.table[index, 0]) % n_threads  # evens out remainders
            first = granules * turn // n_threads * granule
            end = min(rows, granules * (turn + 1) // n_threads * granule)
            while first < end and not self.network.capacity.alarm.rings():
                count = min(end - first, rows_in_tile(stride, granule))
                (<Layer>owner).gradient(block, <Parameter>parameter, first, count, tile)
                summed = &self.summed[(<Parameter>parameter).offset + first * stride]
                if not is_first:
                    self.kernels.add_scaled(tile, summed, 1, count * stride)
                if updates:
                    self.update_tile(index, <Parameter>parameter, first, count, tile, rule, step)
                else:
                    memcpy(summed, tile, count * stride * sizeof(float))
                first += count
        if updates and self.whitens:
            team.meet()
            self.whiten(block, n_threads, step)

    cdef void update_tile(
        self, Py_ssize_t index, Parameter parameter, Py_ssize_t first, Py_ssize_t count,
        const float* gradients, Update rule, const Step* step,
    ) noexcept nogil:
        cdef Py_ssize_t granule = self.table[index, 1], row = first, start, size, place
        cdef bint is_whitened = self.whitens and parameter.whitened
        cdef float penalty
        cdef Py_ssize_t slot = self.table[index, 2] + first // granule
        rule.rate *= parameter.rate_factor
        if not parameter.penalised:
            rule.l1, rule.l2, rule.shrinkage = 0, 0, 1
        while row < first + count:
            start = row * parameter.stride
            size = min(granule, first + count - row) * parameter.stride
            place = parameter.offset + start
            if is_whitened:
                penalty = self.kernels.advance_momentum(
                    &rule, &parameter.values[start], gradients, &self.first_moments[place],
                    &self.summed[place], size,
                )
                if self.box is not None:
                    self.box.block(&self.summed[place], &parameter.values[start], place, size)
            else:
                if self.network.capacity.threads > 1:
                    claim(&parameter.values[start], size)
                penalty = self.kernels.update(
                    &rule, &parameter.values[start], gradients, &self.first_moments[place],
                    &self.second_moments[place], size,
                )
                self.settle(parameter, start, size, step.average_share)
            self.penalties[slot] += <double>step.batch_rows * penalty
            gradients += size
            row += granule
            slot += 1

    cdef void whiten(self, const Block* block, int n_threads, const Step* step) noexcept nogil:
        """Muon needs a matrix's whole direction, so threads take whole matrices in turn."""
        cdef PyObject* parameter
        cdef Py_ssize_t index, turn = 0
        for index in range(self.table.shape[0]):
            parameter = tuple_item(<PyObject*>self.parameters, index)
            turn += (<Parameter>parameter).whitened
            if (<Parameter>parameter).whitened and turn % n_threads == block.thread:
                (<Whitener>tuple_item(<PyObject*>self.whiteners, index)).step(
                    &self.summed[(<Parameter>parameter).offset], step.rate,
                    1 - step.rate * self.weight_decay, block.scratch,
                )
                self.settle(
                    <Parameter>parameter, 0, (<Parameter>parameter).size, step.average_share
                )

    cdef void settle(
        self, Parameter parameter, Py_ssize_t start, Py_ssize_t size, float share
    ) noexcept nogil:
        """Bring weights that have just moved within their bounds, and then average them."""
        if self.box is not None:
            self.box.project(&parameter.values[start], parameter.offset + start, size)
        if share > 0 and self.averages is not None:
            self.kernels.blend(
                &self.averages[parameter.offset + start], 1 - share, &parameter.values[start],
                share, size,
            )
