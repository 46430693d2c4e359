# Periodic features of one row, with vectors along its columns:
# features[e] = Σ_f mixing[e, f] · cos(2π · frequencies[f] · x + phases[f]).
from libc.math cimport M_PI
from libc.string cimport memset

from skdnn._engine.kernels.contracts cimport Waves


cdef inline vec wave(const Waves* waves, Py_ssize_t i, vec x, vec* sine) noexcept nogil:
    cdef vec phase_in_turns = load(waves.phases + i) * splat(0.5 / M_PI)
    return cosine_of_turns(multiply_add(load(waves.frequencies + i), x, phase_in_turns), sine)


cdef inline void add_product(float* total, vec a, vec b) noexcept nogil:
    store(total, multiply_add(a, b, load(total)))


cdef void embed_forward(const Waves* waves, const float* x, float* features) noexcept nogil:
    """`features` is [feature][stride]."""
    cdef Waves w = waves[0]
    cdef Py_ssize_t frequency, column, feature, i
    cdef vec cosine, sine, mixing
    memset(features, 0, w.n_features * w.stride * sizeof(float))
    for frequency in range(w.n_frequencies):
        for column from 0 <= column < w.stride by LANES:
            i = frequency * w.stride + column
            cosine = wave(&w, i, load(x + column), &sine)
            for feature in range(w.n_features):
                mixing = load(w.mixing + feature * w.n_frequencies * w.stride + i)
                add_product(features + feature * w.stride + column, mixing, cosine)


cdef void embed_backward(
    const Waves* waves, const float* x, const float* feature_gradients, const Waves* gradients
) noexcept nogil:
    """Add one row's share to `gradients`."""
    cdef Waves w = waves[0], g = gradients[0]
    cdef Py_ssize_t frequency, column, feature, i, mixing_index
    cdef vec cosine, sine, incoming, cosine_gradient
    for frequency in range(w.n_frequencies):
        for column from 0 <= column < w.stride by LANES:
            i = frequency * w.stride + column
            cosine = wave(&w, i, load(x + column), &sine)
            cosine_gradient = splat(0)
            for feature in range(w.n_features):
                mixing_index = feature * w.n_frequencies * w.stride + i
                incoming = load(feature_gradients + feature * w.stride + column)
                cosine_gradient += incoming * load(w.mixing + mixing_index)
                add_product(g.mixing + mixing_index, incoming, cosine)
            add_product(g.phases + i, cosine_gradient, -sine)
            add_product(
                g.frequencies + i, cosine_gradient * sine, load(x + column) * splat(-2 * M_PI)
            )
