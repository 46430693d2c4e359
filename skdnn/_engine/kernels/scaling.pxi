# Scales one sample. The compiler vectorises these plain loops.
from libc.float cimport FLT_MAX
from libc.math cimport fabsf, sqrtf
from libc.stdint cimport uint8_t

from skdnn._engine.kernels.contracts cimport Scaling

ctypedef fused stored:
    float
    double
    uint8_t


cdef void scale_values(const Scaling* scaling, const stored* x, float* y) noexcept nogil:
    """What is not finite stays so."""
    cdef const double* center = scaling.center
    cdef const double* factor = scaling.factor
    cdef Py_ssize_t size = scaling.size, i
    cdef double z
    if not center:
        for i in range(size):
            y[i] = <float>x[i]
    elif not scaling.soft_clip:
        # Centring comes before rounding, or timestamps would lose the digits that vary.
        for i in range(size):
            y[i] = <float>((x[i] - center[i]) * factor[i])
    else:
        for i in range(size):
            z = (x[i] - center[i]) * factor[i]
            # The bound keeps the square finite. The product is NaN if x is not finite.
            y[i] = <float>(max(min(z, 1e9), -1e9) + 0.0 * x[i])
        for i in range(size):
            y[i] = y[i] / sqrtf(1 + y[i] * y[i] * <float>(1.0 / 9))


cdef bint all_finite(const float* values, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i
    cdef int finite = True
    for i in range(size):
        finite &= fabsf(values[i]) <= FLT_MAX
    return finite
