"""Runs a convolution's products, leaving out the kernel rows that lie on the border of zeros.

A tall kernel on a short image spends much of its work there. The same line of every sample in a
block needs the same kernel rows, so those lines make one product.
"""

from libc.string cimport memcpy

from skdnn._engine.memory cimport Capacity, Tensor

import numpy as np

from skdnn._engine.memory import offsets

# Short of either, copying lines and the smaller products can cost as much as the skipping saves.
LEAST_SKIPPED_SHARE = 0.2
LEAST_PRODUCT_ROWS = 24


cdef class Sweep:
    """A kernel's pass over the pixels of `target`, whose patches start at `corners`.

    On line y, kernel row k reads position `origins[y] + k * dilation`, and only positions from 0
    to `last` hold anything but zeros. Each kernel row is `row_steps` steps of the product.
    """

    def __init__(
        self, Capacity capacity, Py_ssize_t block_rows, Tensor target, corners, origins, last,
        kernel_rows, dilation, row_steps,
    ):
        self.kernels = capacity.instruction_set.kernels
        first = np.minimum(np.maximum(-(origins // dilation), 0), kernel_rows - 1)
        counts = np.maximum(np.minimum((last - origins) // dilation + 1, kernel_rows) - first, 1)
        self.by_lines = (
            counts.sum() <= (1 - LEAST_SKIPPED_SHARE) * kernel_rows * target.height
            and block_rows * target.width >= LEAST_PRODUCT_ROWS
        )
        if not self.by_lines:
            return
        self.height, self.width = target.height, target.width
        self.line_size = target.width * target.stride
        self.first_steps, self.step_counts = first * row_steps, counts * row_steps
        self.line_corners = np.reshape(corners, (block_rows, self.height, -1))[:, 0].flatten()
        self.line_pixels = offsets((block_rows * self.width, target.stride))
        self.line = Buffer(capacity, self.line_size, block_rows)

    cdef void multiply(self, const Product* whole, const Block* block) noexcept nogil:
        """`whole` has a row for each pixel and a step for each value in a patch."""
        if not self.by_lines:
            self.kernels.multiply(whole)
            return
        cdef Product part = whole[0]
        cdef Py_ssize_t y, sample
        part.rows, part.a_rows = block.count * self.width, &self.line_corners[0]
        part.c = self.line.of(block)
        for y in range(self.height):
            part.a = whole.a + whole.a_rows[y * self.width]
            part.a_steps = whole.a_steps + self.first_steps[y]
            part.b_steps = whole.b_steps + self.first_steps[y]
            part.depth = self.step_counts[y]
            self.kernels.multiply(&part)
            for sample in range(block.count):
                memcpy(
                    whole.c + (sample * self.height + y) * self.line_size,
                    part.c + sample * self.line_size, self.line_size * sizeof(float),
                )

    cdef void add_weight_gradient(self, const Product* whole, const Block* block) noexcept nogil:
        """`whole` has a row for each value in a patch and a step for each pixel."""
        if not self.by_lines:
            self.kernels.multiply(whole)
            return
        cdef Product part = whole[0]
        cdef float* line = self.line.of(block)
        cdef Py_ssize_t y, sample
        part.depth, part.a_steps = block.count * self.width, &self.line_corners[0]
        part.b, part.b_steps = line, &self.line_pixels[0]
        for y in range(self.height):
            for sample in range(block.count):
                memcpy(
                    line + sample * self.line_size,
                    whole.b + whole.b_steps[(sample * self.height + y) * self.width],
                    self.line_size * sizeof(float),
                )
            part.a = whole.a + whole.a_steps[y * self.width]
            part.a_rows = whole.a_rows + self.first_steps[y]
            part.c = whole.c + self.first_steps[y] * whole.c_stride
            part.rows = self.step_counts[y]
            self.kernels.multiply(&part)
