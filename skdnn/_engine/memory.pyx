"""Where activations and parameters live. Everything is allocated before the first step.

Rows are padded to whole vectors. The padding of activations is finite, and that of parameters
and gradients is zero, so kernels need no masks.
"""

import numpy as np

from libc.string cimport memset

cdef enum:
    LINE = 16  # floats in a cache line


def zeros(Py_ssize_t rows, Py_ssize_t columns):
    """A float32 matrix that starts on a cache line and may be read a vector past its end."""
    storage = np.zeros(rows * columns + 2 * LINE, dtype=np.float32)
    cdef float[::1] view = storage
    cdef Py_ssize_t start = -(<size_t>&view[0] // sizeof(float)) % LINE
    return storage[start:start + rows * columns].reshape(rows, columns)


def offsets(*axes, Py_ssize_t start=0):
    """The offsets of a grid's points in C order. Each axis is a count and a step."""
    cdef Py_ssize_t count, step, filled = 1, total = 1, i
    for count, _ in axes:
        total *= count
    table = np.empty(total, dtype=np.intp)
    cdef Py_ssize_t[::1] view = table
    view[0] = start
    for count, step in reversed(axes):
        for i in range(filled, filled * count):
            view[i] = view[i - filled] + step
        filled *= count
    return table


cdef class Capacity:
    """The most that a network is ever asked to hold, and what it is for.

    One interrupt stops both its networks and those of the capacity that it is `beside`.
    """

    def __init__(
        self, instruction_set, *, rows, threads, shards=1, training=False, bfloat16=False,
        Capacity beside=None,
    ):
        self.instruction_set = instruction_set
        self.rows, self.threads, self.shards = rows, threads, shards
        self.training, self.bfloat16 = training, bfloat16
        self.alarm = Alarm() if beside is None else beside.alarm


cdef class Buffer:
    """`size` floats for each row of a chunk.

    Given `thread_rows`, it holds only each thread's current block, and so stays in cache.
    """

    def __init__(self, Capacity capacity, Py_ssize_t size, Py_ssize_t thread_rows=0):
        self.size, self.thread_rows = size, thread_rows
        self.data = zeros(capacity.threads * thread_rows or capacity.rows, size)


cdef class Tensor:
    """What passes between two layers, as [row][pixel][stride]. A flat one has one pixel."""

    def __init__(self, shape, stride):
        self.height, self.width, self.channels = shape
        self.stride = stride
        self.pixels = self.height * self.width
        self.size = self.pixels * self.stride


cdef class Parameter:
    """A matrix in the flat parameter buffer. With a `rate_factor` of zero it is not trained."""

    def __init__(self, buffer, offset, rows, columns, stride, penalised, whitened, rate_factor):
        self.offset, self.rows, self.columns, self.stride = offset, rows, columns, stride
        self.penalised, self.whitened, self.rate_factor = penalised, whitened, rate_factor
        self.size = rows * stride
        self.values = buffer[offset:offset + self.size]
        if self.values.shape[0] != self.size:
            raise ValueError("A parameter lies outside the parameter buffer.")

    def allocate_partials(self, Capacity capacity):
        self.partials = zeros(capacity.shards, self.size)

    cdef float* partial(self, const Block* block) noexcept nogil:
        """The block's shard's share of the gradient, cleared when the shard opens."""
        cdef float* partial = &self.partials[block.shard, 0]
        if block.opens_shard:
            memset(partial, 0, self.size * sizeof(float))
        return partial
