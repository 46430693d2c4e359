"""The kernels, compiled for any processor."""

include "all.pxi"
