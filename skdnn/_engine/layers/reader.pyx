"""Gathers, converts and scales rows of the user's array, which is never copied whole."""

import numpy as np

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport isnan
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from skdnn._engine.encoding cimport Encoding, decode
from skdnn._engine.kernels.contracts cimport Scaling
from skdnn._engine.layers.base cimport Source
from skdnn._engine.memory cimport Block, Capacity, Tensor
from skdnn._engine.system cimport prefetch

cdef enum:
    ROWS_AHEAD = 4
    BYTES_AHEAD = 1024  # the processor fetches the rest of a longer row by itself


cdef class Reader(Source):
    """X is (rows, channels) or (rows, height, width, channels), of any real dtype and strides.

    `center`, `scale` and `medians` (or None) have a value for each channel, and are read anew at
    each `bind`. With `medians`, NaN is replaced, and the `indicated` columns each get a further
    output that is one where they were missing. If X `is_padded`, NaN is passed on as it is.
    Integers are divided by `integer_unit` before anything else.
    """

    cdef const double[:] center, scale, medians
    cdef const Py_ssize_t[::1] indicated
    cdef Py_ssize_t channels
    cdef double integer_unit
    cdef bint is_padded
    cdef Scaling scaling
    cdef double[::1] value_centers, value_factors
    cdef Py_ssize_t[::1] value_offsets  # bytes from the start of a row
    cdef double[:, ::1] decoded  # a row for each thread

    cdef object X
    cdef const char* data
    cdef Py_ssize_t row_bytes
    cdef Encoding encoding
    cdef bint is_plain  # rows are contiguous, aligned and in the machine's byte order

    def __init__(
        self, Tensor output, center, scale, soft_clip, medians, indicated, integer_unit, is_padded
    ):
        super().__init__(None, output)
        self.center, self.scale, self.medians, self.indicated = center, scale, medians, indicated
        self.channels = output.channels - len(indicated)
        self.integer_unit = integer_unit
        self.scaling.size = output.pixels * self.channels
        self.scaling.soft_clip, self.is_padded = soft_clip, is_padded

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        super().allocate(capacity, block_rows)
        self.value_offsets = np.empty(self.scaling.size, dtype=np.intp)
        self.decoded = np.empty((capacity.threads, self.scaling.size + 8))
        self.value_centers, self.value_factors = np.empty((2, self.scaling.size))

    def bind(self, X):
        cdef Py_buffer view
        self.X, self.n_samples = X, 0
        if X is None:
            return
        dtype = X.dtype
        if dtype.kind not in "biuf" or dtype.itemsize > 8:
            raise ValueError(f"The engine cannot read the dtype {dtype}.")
        self.encoding = Encoding(ord(dtype.kind), dtype.itemsize, not dtype.isnative)
        PyObject_GetBuffer(X, &view, PyBUF_STRIDES)
        try:
            self.locate_values(&view)
        finally:
            PyBuffer_Release(&view)
        self.spread_scaling()

    cdef locate_values(self, const Py_buffer* view):
        cdef Py_ssize_t size = 1, axis, i
        cdef bint is_contiguous = True
        for axis in range(1, view.ndim):
            size *= view.shape[axis]
        if size != self.scaling.size:
            raise ValueError(f"A sample has {size} values, not {self.scaling.size}.")
        self.value_offsets[0], size = 0, 1
        for axis in range(view.ndim - 1, 0, -1):
            is_contiguous &= view.shape[axis] == 1 or view.strides[axis] == size * view.itemsize
            for i in range(size, size * view.shape[axis]):
                self.value_offsets[i] = self.value_offsets[i - size] + view.strides[axis]
            size *= view.shape[axis]
        self.data, self.row_bytes = <const char*>view.buf, view.strides[0]
        self.n_samples = view.shape[0]
        self.is_plain = (
            is_contiguous
            and not self.encoding.swapped
            and (<size_t>self.data | <size_t>self.row_bytes) % view.itemsize == 0
        )

    cdef void spread_scaling(self) noexcept:
        cdef Py_ssize_t i
        cdef double unit = self.integer_unit if self.encoding.kind in b"iu" else 1
        cdef bint changes_values = self.scaling.soft_clip or unit != 1
        for i in range(self.channels):
            self.value_centers[i] = unit * self.center[i]
            self.value_factors[i] = 1 / (unit * self.scale[i])
            changes_values |= self.center[i] != 0 or self.scale[i] != 1
        self.scaling.center = &self.value_centers[0] if changes_values else NULL
        self.scaling.factor = &self.value_factors[0]
        for i in range(self.channels, self.scaling.size):
            self.value_centers[i] = self.value_centers[i - self.channels]
            self.value_factors[i] = self.value_factors[i - self.channels]

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef float* out = self.output.values.of(block)
        cdef Py_ssize_t row, byte, end = block.first + block.count
        cdef Py_ssize_t bytes_ahead = min(BYTES_AHEAD, self.scaling.size * self.encoding.size)
        cdef const char* ahead
        for row in range(block.first, end):
            if self.is_plain and row + ROWS_AHEAD < end:
                ahead = self.sample(block, row + ROWS_AHEAD)
                for byte in range(0, bytes_ahead, 64):
                    prefetch(ahead + byte)
                prefetch(ahead + bytes_ahead - 1)
            self.read(self.sample(block, row), out, block)
            out += self.output.size
        if self.is_padded or self.is_finite(self.output.values.of(block), block.count):
            return
        # Most rows have no gaps, so only those that turn out to have some are read with care.
        out = self.output.values.of(block)
        for row in range(block.first, end):
            if self.medians is not None and not self.is_finite(out, 1):
                self.read_each_value(self.sample(block, row), out, block)
            if not self.is_finite(out, 1):
                self.saw_non_finite[block.thread] = True
            out += self.output.size

    cdef inline bint is_finite(self, const float* rows, Py_ssize_t count) noexcept nogil:
        return self.kernels.all_finite(rows, count * self.output.size)

    cdef inline const char* sample(self, const Block* block, Py_ssize_t row) noexcept nogil:
        return self.data + block.chunk.samples[row] * self.row_bytes

    cdef inline void read(self, const char* row, float* out, const Block* block) noexcept nogil:
        cdef char kind = self.encoding.kind if self.is_plain else 0
        if self.indicated.shape[0]:
            memset(out + self.channels, 0, self.indicated.shape[0] * sizeof(float))
        if kind == c"f" and self.encoding.size == 4 and not self.scaling.center:
            memcpy(out, row, self.scaling.size * sizeof(float))
        elif kind == c"f" and self.encoding.size == 4:
            self.kernels.scale_float32(&self.scaling, <const float*>row, out)
        elif kind == c"f" and self.encoding.size == 8:
            self.kernels.scale_float64(&self.scaling, <const double*>row, out)
        elif kind == c"u" and self.encoding.size == 1:
            self.kernels.scale_uint8(&self.scaling, <const uint8_t*>row, out)
        else:
            self.read_each_value(row, out, block)

    cdef void read_each_value(self, const char* row, float* out, const Block* block) noexcept nogil:
        cdef double* values = &self.decoded[block.thread, 0]
        cdef Py_ssize_t i
        for i in range(self.scaling.size):
            values[i] = decode(row + self.value_offsets[i], self.encoding)
        if self.medians is not None:
            for i in range(self.indicated.shape[0]):
                out[self.channels + i] = 1 if isnan(values[self.indicated[i]]) else 0
            for i in range(self.channels):
                values[i] = self.medians[i] if isnan(values[i]) else values[i]
        self.kernels.scale_float64(&self.scaling, values, out)
