from skdnn._engine.layers.base cimport Layer


cdef class Lengths(Layer):
    cdef Py_ssize_t[::1] lengths  # for each row of the chunk
