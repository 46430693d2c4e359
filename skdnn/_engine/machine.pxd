from skdnn._engine.kernels.contracts cimport Kernels


cdef class InstructionSet:
    cdef readonly str name
    cdef readonly Py_ssize_t lanes
    cdef readonly bint has_bfloat16
    cdef public bint has_spare_adders  # which work while the multipliers do
    cdef const Kernels* kernels
