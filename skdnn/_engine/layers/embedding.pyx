"""A learned gain and periodic features for each numeric column (Gorishniy et al. 2022)."""

from libc.string cimport memcpy

from skdnn._engine.kernels.contracts cimport Waves
from skdnn._engine.layers.base cimport Layer
from skdnn._engine.memory cimport Block, Capacity, Parameter, Tensor

from skdnn._engine.memory import zeros


cdef class PeriodicEmbedding(Layer):
    """Passes its input on, with the chosen columns times their gains, and appends their features.

    The features are ordered [feature][column]. It is the first layer to learn, so its input needs
    no gradient.
    """

    cdef Parameter gains, frequencies, phases, mixing
    cdef const Py_ssize_t[::1] columns
    cdef Waves waves
    cdef float[:, ::1] scratch  # for each thread: the chosen columns, then their features

    def __init__(self, Tensor input, Tensor output, gains, frequencies, phases, mixing, columns):
        super().__init__(input, output, gains, frequencies, phases, mixing)
        self.gains, self.frequencies, self.phases, self.mixing = gains, frequencies, phases, mixing
        self.columns = columns
        self.waves = Waves(
            n_frequencies=self.phases.rows, n_features=self.mixing.rows // self.phases.rows,
            stride=self.phases.stride, frequencies=&self.frequencies.values[0],
            phases=&self.phases.values[0], mixing=&self.mixing.values[0],
        )
        self.keeps_input = self.spares_input = True

    def allocate(self, Capacity capacity, Py_ssize_t block_rows):
        self.scratch = zeros(capacity.threads, (1 + self.waves.n_features) * self.waves.stride)

    cdef void forward(self, const Block* block) noexcept nogil:
        cdef const float* x = self.input.values.of(block)
        cdef float* y = self.output.values.of(block)
        cdef float* chosen = &self.scratch[block.thread, 0]
        cdef float* features = chosen + self.waves.stride
        cdef Py_ssize_t count = self.columns.shape[0], i, _
        for _ in range(block.count):
            memcpy(y, x, self.input.channels * sizeof(float))
            for i in range(count):
                chosen[i] = x[self.columns[i]]
                y[self.columns[i]] = chosen[i] * self.gains.values[i]
            self.kernels.embed_forward(&self.waves, chosen, features)
            for i in range(self.waves.n_features):
                memcpy(
                    y + self.input.channels + i * count, features + i * self.waves.stride,
                    count * sizeof(float),
                )
            x += self.input.stride
            y += self.output.stride

    cdef void backward(self, const Block* block) noexcept nogil:
        cdef const float* x = self.input.values.of(block)
        cdef const float* dy = self.output.gradients.of(block)
        cdef float* chosen = &self.scratch[block.thread, 0]
        cdef float* features = chosen + self.waves.stride
        cdef float* gain_gradients = self.gains.partial(block)
        cdef Py_ssize_t count = self.columns.shape[0], i, _
        cdef Waves gradients = self.waves
        gradients.frequencies = self.frequencies.partial(block)
        gradients.phases = self.phases.partial(block)
        gradients.mixing = self.mixing.partial(block)
        # The features' padding is zero from the forward pass, since the mixing's is.
        for _ in range(block.count):
            for i in range(count):
                chosen[i] = x[self.columns[i]]
                gain_gradients[i] += chosen[i] * dy[self.columns[i]]
            for i in range(self.waves.n_features):
                memcpy(
                    features + i * self.waves.stride, dy + self.input.channels + i * count,
                    count * sizeof(float),
                )
            self.kernels.embed_backward(&self.waves, chosen, features, &gradients)
            x += self.input.stride
            dy += self.output.stride
