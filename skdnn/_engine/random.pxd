# Counter-based random numbers: a draw depends on its key and index, never on the thread.
from libc.stdint cimport uint64_t


cdef inline uint64_t draw(uint64_t key, uint64_t index) noexcept nogil:
    """Output `index` of SplitMix64 (Steele et al. 2014). It also serves as a further key."""
    cdef uint64_t bits = key + (index + 1) * 0x9E3779B97F4A7C15ULL
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline double draw_fraction(uint64_t key, uint64_t index) noexcept nogil:
    """From [0, 1)."""
    return <long long>(draw(key, index) >> 12) / 4503599627370496.0  # 2⁵²


cdef inline Py_ssize_t draw_below(uint64_t key, uint64_t index, Py_ssize_t bound) noexcept nogil:
    return <Py_ssize_t>(draw_fraction(key, index) * bound)
