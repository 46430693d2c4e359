from skdnn._engine.kernels.contracts cimport Transform


cdef Transform input_transform(Py_ssize_t kernel) except *
cdef Transform output_transform(Py_ssize_t kernel) except *
cdef Transform weight_transform(Py_ssize_t kernel) except *
