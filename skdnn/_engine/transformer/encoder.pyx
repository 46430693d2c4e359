"""Takes samples of tokens through a transformer's layers, on a team of threads.

Threads take whole samples in turn. Where the last few would leave most of them idle, they split
each of those by its tokens. A token's result is the same either way.
"""

import numpy as np

from cpython.ref cimport PyObject
from libc.string cimport memcpy

from skdnn._engine.alarm cimport Alarm
from skdnn._engine.kernels.contracts cimport PRODUCT_SCRATCH
from skdnn._engine.layers.base cimport tuple_item
from skdnn._engine.machine cimport InstructionSet
from skdnn._engine.system cimport Counter, counter_add, counter_write
from skdnn._engine.team cimport Team
from skdnn._engine.transformer.layers cimport TokenLayer, Tokens

from skdnn._engine.memory import zeros


cdef void encode_on_thread(void* encoder, int thread) noexcept nogil:
    (<Encoder>encoder).encode_share(thread)


cdef class Encoder:
    """It holds the threads' buffers, and so serves one call at a time."""

    cdef tuple layers
    cdef Team team
    cdef Alarm alarm
    cdef Py_ssize_t n_layers, n_tokens, n_inputs, n_outputs, stride
    cdef float[:, ::1] values, work, shared, scratch  # a row for each thread

    # The current call.
    cdef const float[:, :, ::1] samples
    cdef float[:, :, ::1] result
    cdef Counter next_sample

    def __init__(self, InstructionSet instruction_set, layers, Team team not None):
        self.layers, self.n_layers = tuple(layers), len(layers)
        self.team, self.alarm = team, Alarm()
        self.n_tokens = layers[0].n_tokens
        self.n_inputs = self.n_outputs = layers[0].n_inputs
        cdef Py_ssize_t stride = 1, work_size = 1, shared_size = 1
        cdef TokenLayer layer
        for layer in self.layers:
            if (layer.n_tokens, layer.n_inputs) != (self.n_tokens, self.n_outputs):
                raise ValueError("A layer cannot take the tokens that the one before it gives.")
            self.n_outputs, stride = layer.n_outputs, max(stride, layer.least_stride)
            work_size = max(work_size, layer.work_size)
            shared_size = max(shared_size, layer.shared_size)
        self.stride = instruction_set.stride(stride)
        self.values = zeros(team.size, self.n_tokens * self.stride)
        self.work, self.shared = zeros(team.size, work_size), zeros(team.size, shared_size)
        self.scratch = zeros(team.size, max(<Py_ssize_t>PRODUCT_SCRATCH, 2 * self.n_tokens))

    def encode(self, samples):
        """The last layer's tokens. Both arrays are float32, as [sample][token][value]."""
        if samples.shape[1:] != (self.n_tokens, self.n_inputs):
            raise ValueError("The samples do not match the first layer.")
        if self.team.size > self.values.shape[0]:
            raise ValueError("The team has grown since the encoder was made.")
        result = np.empty((len(samples), self.n_tokens, self.n_outputs), np.float32)
        self.samples, self.result = samples, result
        counter_write(&self.next_sample, 0)
        self.alarm.arm()
        with nogil:
            self.team.run(encode_on_thread, <void*>self)
        self.samples = self.result = None
        self.alarm.check()
        return result

    cdef void encode_share(self, int thread) noexcept nogil:
        cdef Py_ssize_t count = self.samples.shape[0], n_threads = self.team.active, sample
        cdef Py_ssize_t n_whole = count - count % n_threads
        if 2 * (count - n_whole) > n_threads:
            n_whole = count
        cdef Tokens tokens = Tokens(
            first=0, count=self.n_tokens, stride=self.stride, values=&self.values[thread, 0],
            work=&self.work[thread, 0], shared=&self.shared[thread, 0],
            scratch=&self.scratch[thread, 0], alarm=<void*>self.alarm,
        )
        sample = counter_add(&self.next_sample, 1)
        while sample < n_whole:
            self.encode_tokens(&tokens, sample, False)
            sample = counter_add(&self.next_sample, 1)

        tokens.first, tokens.shared = self.n_tokens * thread // n_threads, &self.shared[0, 0]
        tokens.count = self.n_tokens * (thread + 1) // n_threads - tokens.first
        for sample in range(n_whole, count):
            self.encode_tokens(&tokens, sample, True)

    cdef void encode_tokens(
        self, const Tokens* tokens, Py_ssize_t sample, bint is_split
    ) noexcept nogil:
        cdef Py_ssize_t row, number
        cdef PyObject* layer
        cdef bint meets
        for row in range(tokens.count):
            memcpy(
                tokens.values + row * self.stride, &self.samples[sample, tokens.first + row, 0],
                self.n_inputs * sizeof(float),
            )
        for number in range(self.n_layers):
            layer = tuple_item(<PyObject*>self.layers, number)
            meets = is_split and (<TokenLayer>layer).shared_size
            if meets:  # another thread may still be reading what was shared before
                self.team.meet()
            if not self.alarm.rings():
                (<TokenLayer>layer).share(tokens)
            if meets:
                self.team.meet()
            if not self.alarm.rings():
                (<TokenLayer>layer).forward(tokens)
        for row in range(tokens.count):
            memcpy(
                &self.result[sample, tokens.first + row, 0], tokens.values + row * self.stride,
                self.n_outputs * sizeof(float),
            )
