from libc.stdint cimport int64_t

from skdnn._engine.kernels.contracts cimport LossKind
from skdnn._engine.memory cimport Block, Buffer
from skdnn._engine.network cimport Network


cdef class Loss:
    cdef Network network
    cdef LossKind kind
    cdef float label_smoothing, power
    cdef const float[::1] levels
    cdef const float[:, ::1] targets  # or None, and then the next two are a CSR matrix's
    cdef const int64_t[::1] labels, label_starts
    cdef const float[::1] sample_weights
    cdef Buffer gathered_targets
    cdef float[:, ::1] scratch
    cdef float[::1] row_weights, row_losses

    cdef void gather(self, const Block* block) noexcept nogil
    cdef void evaluate(
        self, const Block* block, float logit_scale, float gradient_scale
    ) noexcept nogil
