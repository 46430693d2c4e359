"""The kernels, compiled for AVX-512."""

include "all.pxi"
