"""The transforms of Winograd's minimal filtering (Lavin and Gray 2016).

A tile of 7 - k outputs of a kernel k wide takes six products, at six points, where the direct
algorithm takes k·(7 - k). A backward pass runs the adjoint of each step.
"""

import functools

import numpy as np

from skdnn._engine.kernels.contracts cimport WINOGRAD_POINTS


@functools.cache
def _evaluation(n_terms):
    """[term][point]: takes a polynomial to its values at five points and at infinity."""
    # Points of this size lose about half the digits that the usual ±1 and ±2 do.
    points = np.array([0, 0.5**0.5, -0.5**0.5, 2**0.5, -2**0.5])
    matrix = np.zeros((WINOGRAD_POINTS, WINOGRAD_POINTS))
    matrix[:n_terms, :5] = points ** np.arange(n_terms)[:, None]
    matrix[n_terms - 1, 5] = 1
    return matrix


@functools.cache
def _interpolation():
    return np.linalg.inv(_evaluation(WINOGRAD_POINTS)).T


cdef Transform transform(const double[:, :] matrix, Py_ssize_t span, Py_ssize_t hop) except *:
    cdef Transform result
    cdef int pixel, point
    result.span, result.hop = span, hop
    for pixel in range(WINOGRAD_POINTS):
        for point in range(WINOGRAD_POINTS):
            result.matrix[pixel][point] = matrix[pixel, point]
    return result


cdef Transform input_transform(Py_ssize_t kernel) except *:
    return transform(_interpolation(), WINOGRAD_POINTS, WINOGRAD_POINTS + 1 - kernel)


cdef Transform output_transform(Py_ssize_t kernel) except *:
    cdef Py_ssize_t hop = WINOGRAD_POINTS + 1 - kernel
    return transform(_evaluation(hop), hop, hop)


cdef Transform weight_transform(Py_ssize_t kernel) except *:
    return transform(_evaluation(kernel), kernel, kernel)
