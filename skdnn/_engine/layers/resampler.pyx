"""Resizes each sample that the reader has read, and mirrors, shifts, turns and zooms it at random.

All of that is one affine map and one bilinear interpolation. Beyond its edge, a sample repeats it.
Where it shrinks, the interpolation's triangle widens so that every pixel counts, as in Pillow.
"""

from libc.math cimport M_PI, cos, fabs, sin
from libc.stdint cimport uint64_t

from skdnn._engine.layers.base cimport Layer
from skdnn._engine.layers.masking cimport Lengths
from skdnn._engine.memory cimport Block, Capacity, Tensor
from skdnn._engine.random cimport draw_below, draw_fraction

from skdnn._engine.memory import zeros


# An output pixel's place along one axis of the input.
cdef struct Axis:
    double origin, per_line, per_column


# The pixels on either side of a place, and how far it lies towards the second.
cdef struct Between:
    Py_ssize_t first, second
    float fraction


cdef inline double place_of(
    const Axis* axis, Py_ssize_t line, Py_ssize_t column, Py_ssize_t length
) noexcept nogil:
    cdef double place = axis.origin + line * axis.per_line + column * axis.per_column
    return max(0.0, min(place, length - 1.0))


cdef inline Between locate(double place, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t first = <Py_ssize_t>place
    return Between(first, min(first + 1, length - 1), place - first)


# The pixels under a triangle.
cdef struct Span:
    Py_ssize_t first, count


cdef inline Span weigh(
    double place, double radius, Py_ssize_t length, float* shares
) noexcept nogil:
    """Write each pixel's share. There are no more than the axis has pixels."""
    cdef Py_ssize_t first = <Py_ssize_t>max(0.0, place - radius + 1), i
    cdef Py_ssize_t count = min(length, <Py_ssize_t>(place + radius) + 1) - first
    cdef double total = 0
    for i in range(count):
        shares[i] = radius - fabs(first + i - place)
        total += shares[i]
    total = 1 / total
    for i in range(count):
        shares[i] *= total
    return Span(first, count)


cdef inline float blend(float first, float second, float fraction) noexcept nogil:
    return first + fraction * (second - first) if fraction else first


cdef class Resampler(Layer):
    """Neither tensor's pixels are padded. Signals that have `lengths` are not resized.

    Given a `usual_length`, `max_shift` is for that, and other signals shift in proportion.
    It comes before anything that learns, so it has no backward pass.
    """

    cdef Lengths lengths
    cdef Py_ssize_t max_shift, usual_length
    cdef double mirror_chance, max_angle, max_zoom
    cdef double line_radius, column_radius  # of the triangle
    cdef float[:, ::1] shares  # for each thread: those of the lines, then of the columns

    def __init__(
        self, Tensor input, Tensor output, Lengths lengths, *, max_shift, mirror_chance,
        max_degrees, max_zoom, usual_length, smooths,
    ):
        super().__init__(input, output)
        self.lengths, self.max_shift, self.mirror_chance = lengths, max_shift, mirror_chance
        self.max_angle, self.max_zoom = max_degrees * M_PI / 180, max_zoom
        self.usual_length = usual_length or 0
        self.line_radius = max(1, <double>input.height / output.height) if smooths else 1
        self.column_radius = max(1, <double>input.width / output.width) if smooths else 1

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        self.shares = zeros(capacity.threads, self.input.height + self.input.width)

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef Axis vertical, horizontal
        cdef Py_ssize_t row, length, max_shift = self.max_shift
        cdef const float* x = self.input.values.of(block)
        cdef float* y = self.output.values.of(block)
        for row in range(block.count):
            length = self.input.width
            if self.lengths is not None:
                length = self.lengths.lengths[block.first + row]
            if self.usual_length:
                max_shift = self.max_shift * length // self.usual_length
            self.draw_map(self.noise_key(block, row), max_shift, &vertical, &horizontal)
            # The centre is the signal's own.
            horizontal.origin += (horizontal.per_column - 1) * (self.input.width - length) / 2
            if max(self.line_radius, self.column_radius) > 1:
                self.smooth(x, &vertical, &horizontal, &self.shares[block.thread, 0], y)
            else:
                self.interpolate(x, &vertical, &horizontal, y)
            x += self.input.size
            y += self.output.size

    cdef inline void draw_map(
        self, uint64_t key, Py_ssize_t max_shift, Axis* vertical, Axis* horizontal
    ) noexcept nogil:
        """Turns and zooms are about the centre, and shifts count the input's pixels."""
        cdef double down = draw_below(key, 0, 2 * max_shift + 1) - max_shift
        cdef double right = draw_below(key, 1, 2 * max_shift + 1) - max_shift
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
        cdef Py_ssize_t height = self.input.height, line, column, channel, left, right
        cdef const float* upper
        cdef const float* lower
        cdef Between lines, columns
        for line in range(self.output.height):
            for column in range(self.output.width):
                lines = locate(place_of(vertical, line, column, height), height)
                columns = locate(place_of(horizontal, line, column, width), width)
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

    cdef inline void smooth(
        self, const float* x, const Axis* vertical, const Axis* horizontal, float* down, float* y
    ) noexcept nogil:
        cdef Py_ssize_t height = self.input.height, width = self.input.width
        cdef Py_ssize_t channels = self.input.channels, line, column, channel, i, j
        cdef float* across = down + height
        cdef const float* pixel
        cdef float total, line_total
        cdef Span lines, columns
        for line in range(self.output.height):
            for column in range(self.output.width):
                if column == 0 or vertical.per_column:
                    lines = weigh(
                        place_of(vertical, line, column, height), self.line_radius, height, down
                    )
                columns = weigh(
                    place_of(horizontal, line, column, width), self.column_radius, width, across
                )
                for channel in range(channels):
                    pixel, total = x + (lines.first * width + columns.first) * channels + channel, 0
                    for i in range(lines.count):
                        line_total = 0
                        for j in range(columns.count):
                            line_total += across[j] * pixel[(i * width + j) * channels]
                        total += down[i] * line_total
                    y[channel] = total
                y += channels
