"""The second phase of a step: each thread computes tiles of the gradient and applies them."""

import numpy as np

from cpython.ref cimport PyObject
from libc.math cimport pow, sqrt
from libc.string cimport memcpy

from skdnn._engine.kernels.contracts cimport SolverKind
from skdnn._engine.layers.base cimport Layer, tuple_item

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

    That buffer is laid out like the parameters', of `size` floats.
    """

    def __init__(self, Network network, Py_ssize_t size):
        self.network = network
        self.kernels = network.capacity.instruction_set.kernels
        parameters, table, granules, largest_tile = [], [], 0, 0
        for layer in network.layers:
            for parameter in layer.parameters:
                if parameter.rate_factor == 0:
                    continue
                granule = GRANULE_ROWS * max(1, GRANULE_FLOATS // (GRANULE_ROWS * parameter.stride))
                parameters.append(parameter)
                table.append((layer.number, granule, granules))
                granules += (parameter.rows + granule - 1) // granule
                rows = min(parameter.rows, rows_in_tile(parameter.stride, granule))
                largest_tile = max(largest_tile, rows * parameter.stride)
        self.parameters, self.table = tuple(parameters), np.array(table, dtype=np.intp)
        self.tiles = zeros(network.capacity.threads, largest_tile)
        self.summed = self.gradient = zeros(1, size)[0]
        self.penalties = np.zeros(granules)

    def configure(
        self, SolverKind solver, moments, *, momentum, nesterov, beta_1, beta_2, epsilon, l1, l2,
        weight_decay,
    ):
        """`moments` is the solver's state: two rows laid out like the parameters."""
        if moments.shape != (2, len(self.gradient)):
            raise ValueError("The solver's state does not match the parameters.")
        self.updates, self.moments, self.weight_decay = True, moments, weight_decay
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
        if rule.solver == SolverKind.ADAM:  # its moments start at zero
            rule.rate *= sqrt(1 - pow(rule.beta_2, step + 1)) / (1 - pow(rule.beta_1, step + 1))
        return rule

    cdef void step(
        self, const Block* block, int n_threads, double rate, Py_ssize_t batch_rows
    ) noexcept nogil:
        """Do one thread's share for the chunk, which is the block. The batch's last one updates."""
        cdef bint is_first = block.chunk.position == 0
        cdef bint updates = self.updates and block.chunk.position + block.count == batch_rows
        cdef float* tile = &self.tiles[block.thread, 0]
        cdef Update rule = self.rule_at(block.chunk.step, rate)
        cdef float* summed
        cdef PyObject* parameter
        cdef Py_ssize_t index, rows, stride, granule, granules, turn, first, end, count
        for index in range(self.table.shape[0]):
            parameter = tuple_item(<PyObject*>self.parameters, index)
            rows, stride = (<Parameter>parameter).rows, (<Parameter>parameter).stride
            granule = self.table[index, 1]
            granules = (rows + granule - 1) // granule
            turn = (block.thread + index + self.table[index, 0]) % n_threads  # evens out remainders
            first = granules * turn // n_threads * granule
            end = min(rows, granules * (turn + 1) // n_threads * granule)
            while first < end:
                count = min(end - first, rows_in_tile(stride, granule))
                (<Layer>self.network.layer(self.table[index, 0])).gradient(
                    block, <Parameter>parameter, first, count, tile
                )
                summed = &self.summed[(<Parameter>parameter).offset + first * stride]
                if not is_first:
                    self.kernels.add_scaled(tile, summed, 1, count * stride)
                if updates:
                    self.update_tile(
                        index, <Parameter>parameter, first, count, tile, rule, batch_rows
                    )
                else:
                    memcpy(summed, tile, count * stride * sizeof(float))
                first += count

    cdef void update_tile(
        self, Py_ssize_t index, Parameter parameter, Py_ssize_t first, Py_ssize_t count,
        const float* gradients, Update rule, Py_ssize_t batch_rows,
    ) noexcept nogil:
        cdef Py_ssize_t granule = self.table[index, 1], row = first, start
        cdef Py_ssize_t slot = self.table[index, 2] + first // granule
        rule.rate *= parameter.rate_factor
        if not parameter.penalised:
            rule.l1, rule.l2, rule.shrinkage = 0, 0, 1
        while row < first + count:
            start = row * parameter.stride
            self.penalties[slot] += <double>batch_rows * self.kernels.update(
                &rule, &parameter.values[start], gradients + (row - first) * parameter.stride,
                &self.moments[0, parameter.offset + start],
                &self.moments[1, parameter.offset + start],
                min(granule, first + count - row) * parameter.stride,
            )
            row += granule
            slot += 1
