"""Resizes each sample that the reader has read, and mirrors, shifts, turns and zooms it at random.

All of that is one affine map and one bilinear interpolation. Beyond its edge, a sample repeats it.
"""

from libc.math cimport M_PI, cos, sin
from libc.stdint cimport uint64_t

from skdnn._engine.layers.base cimport Layer
from skdnn._engine.layers.masking cimport Lengths
from skdnn._engine.memory cimport Block, Tensor
from skdnn._engine.random cimport draw_below, draw_fraction


# An output pixel's place along one axis of the input.
cdef struct Axis:
    double origin, per_line, per_column


# The pixels on either side of a place, and how far it lies towards the second.
cdef struct Between:
    Py_ssize_t first, second
    float fraction


cdef inline Between locate(
    const Axis* axis, Py_ssize_t line, Py_ssize_t column, Py_ssize_t length
) noexcept nogil:
    cdef double place = axis.origin + line * axis.per_line + column * axis.per_column
    place = max(0.0, min(place, length - 1.0))
    cdef Py_ssize_t first = <Py_ssize_t>place
    return Between(first, min(first + 1, length - 1), place - first)


cdef inline float blend(float first, float second, float fraction) noexcept nogil:
    return first + fraction * (second - first) if fraction else first


cdef class Resampler(Layer):
    """Neither tensor's pixels are padded. Signals that have `lengths` are not resized.

    It comes before anything that learns, so it has no backward pass.
    """

    cdef Lengths lengths
    cdef Py_ssize_t max_shift
    cdef double mirror_chance, max_angle, max_zoom

    def __init__(
        self, Tensor input, Tensor output, Lengths lengths, *, max_shift, mirror_chance,
        max_degrees, max_zoom,
    ):
        super().__init__(input, output)
        self.lengths, self.max_shift, self.mirror_chance = lengths, max_shift, mirror_chance
        self.max_angle, self.max_zoom = max_degrees * M_PI / 180, max_zoom

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef Axis vertical, horizontal
        cdef Py_ssize_t row, padding = 0
        for row in range(block.count):
            self.draw_map(self.noise_key(block, row), &vertical, &horizontal)
            if self.lengths is not None:  # the centre is the signal's own
                padding = self.input.width - self.lengths.lengths[block.first + row]
                horizontal.origin += (horizontal.per_column - 1) * padding / 2
            self.interpolate(
                self.input.values.of(block) + row * self.input.size, &vertical, &horizontal,
                self.output.values.of(block) + row * self.output.size,
            )

    cdef inline void draw_map(self, uint64_t key, Axis* vertical, Axis* horizontal) noexcept nogil:
        """Turns and zooms are about the centre, and shifts count the input's pixels."""
        cdef double down = draw_below(key, 0, 2 * self.max_shift + 1) - self.max_shift
        cdef double right = draw_below(key, 1, 2 * self.max_shift + 1) - self.max_shift
        cdef double across = -1 if draw_fraction(key, 2) >= 1 - self.mirror_chance else 1
        cdef double angle = self.max_angle * (2 * draw_fraction(key, 3) - 1)
        cdef double zoom = 1 + self.max_zoom * (2 * draw_fraction(key, 4) - 1)
        # Interpolation blurs, so half of the samples keep the detail that prediction will meet.
        if (self.max_angle or self.max_zoom) and draw_fraction(key, 5) < 0.5:
            down, right, angle, zoom = 0, 0, 0, 1
        cdef double line = <double>self.input.height / self.output.height / zoom
        cdef double column = across * self.input.width / self.output.width / zoom
        vertical[0] = self.axis(self.input.height, down, cos(angle) * line, -sin(angle) * column)
        horizontal[0] = self.axis(self.input.width, right, sin(angle) * line, cos(angle) * column)

    cdef inline Axis axis(
        self, Py_ssize_t length, double shift, double per_line, double per_column
    ) noexcept nogil:
        cdef double span = per_line * (self.output.height - 1)
        span += per_column * (self.output.width - 1)
        return Axis((length - 1 - span) / 2 - shift, per_line, per_column)

    cdef inline void interpolate(
        self, const float* x, const Axis* vertical, const Axis* horizontal, float* y
    ) noexcept nogil:
        cdef Py_ssize_t width = self.input.width, channels = self.input.channels
        cdef Py_ssize_t line, column, channel, left, right
        cdef const float* upper
        cdef const float* lower
        cdef Between lines, columns
        for line in range(self.output.height):
            for column in range(self.output.width):
                lines = locate(vertical, line, column, self.input.height)
                columns = locate(horizontal, line, column, width)
                upper = x + lines.first * width * channels
                lower = x + lines.second * width * channels
                for channel in range(channels):
                    left = columns.first * channels + channel
                    right = columns.second * channels + channel
                    y[channel] = blend(
                        blend(upper[left], upper[right], columns.fraction),
                        blend(lower[left], lower[right], columns.fraction),
                        lines.fraction,
                    )
                y += channels
