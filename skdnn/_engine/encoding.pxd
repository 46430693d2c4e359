# Reads one number in any of NumPy's real dtypes, from any address.
from libc.math cimport INFINITY, NAN, ldexp
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy


cdef struct Encoding:
    char kind  # NumPy's: b, i, u or f
    int size  # bytes, at most 8
    bint swapped


cdef union Number:
    uint8_t bytes[8]
    uint16_t uint16
    uint32_t uint32
    uint64_t uint64
    float float32
    double float64


cdef inline double decode_float16(uint16_t bits) noexcept nogil:
    cdef int exponent = (bits >> 10) & 31, fraction = bits & 1023
    cdef double magnitude
    if exponent == 31:
        magnitude = NAN if fraction else INFINITY
    else:
        magnitude = ldexp(fraction + 1024, exponent - 25) if exponent else ldexp(fraction, -24)
    return -magnitude if bits >> 15 else magnitude


cdef inline Number fetch(const char* address, int size, bint swapped) noexcept nogil:
    cdef Number number
    cdef int i
    if swapped:
        for i in range(size):
            number.bytes[i] = address[size - 1 - i]
    else:
        memcpy(&number, address, size)
    return number


cdef inline double decode(const char* address, Encoding encoding) noexcept nogil:
    cdef Number number
    if encoding.size == 8:
        number = fetch(address, 8, encoding.swapped)
        if encoding.kind == c"f":
            return number.float64
        return <double><int64_t>number.uint64 if encoding.kind == c"i" else <double>number.uint64
    if encoding.size == 4:
        number = fetch(address, 4, encoding.swapped)
        if encoding.kind == c"f":
            return number.float32
        return <double><int32_t>number.uint32 if encoding.kind == c"i" else <double>number.uint32
    if encoding.size == 2:
        number = fetch(address, 2, encoding.swapped)
        if encoding.kind == c"f":
            return decode_float16(number.uint16)
        return <double><int16_t>number.uint16 if encoding.kind == c"i" else <double>number.uint16
    if encoding.kind == c"b":
        return address[0] != 0
    return <double><int8_t>address[0] if encoding.kind == c"i" else <double><uint8_t>address[0]
