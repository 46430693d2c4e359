# Elementary functions of a vector, good to about 2e-7. libm's cost some 20 ns an element.
from libc.math cimport M_LN2, M_LOG2E, M_PI


cdef inline vec absolute(vec x) noexcept nogil:
    return from_bits(to_bits(x) & 0x7FFFFFFFU)


cdef inline vec clamp(vec x, vec bound) noexcept nogil:
    """Limit x to [-bound, bound]. NaN stays NaN."""
    return minimum(bound, maximum(-bound, x))


cdef inline vec with_integer_in_low_bits(vec x) noexcept nogil:
    # Floats near 1.5·2²³ are one apart, so the addition rounds x. Needs |x| ≤ 2²².
    return x + splat(12582912)


cdef inline vec nearest_integer(vec x) noexcept nogil:
    return with_integer_in_low_bits(x) - splat(12582912)


cdef inline vec exp_plus(vec x, float addend) noexcept nogil:
    """eˣ + addend, without cancellation when the addend is -1."""
    x = clamp(x, splat(87))
    cdef vec in_octaves = x * splat(M_LOG2E)
    cdef vec octaves = nearest_integer(in_octaves)
    cdef vec power = from_bits((to_bits(with_integer_in_low_bits(in_octaves)) + 127U) << 23)
    # ln 2 comes in two parts so that the first product is exact.
    cdef vec r = x - octaves * splat(0.693359375) - octaves * splat(M_LN2 - 0.693359375)
    cdef vec series = multiply_add(r, splat(1.0 / 720), splat(1.0 / 120))
    series = multiply_add(r, series, splat(1.0 / 24))
    series = multiply_add(r, series, splat(1.0 / 6))
    series = multiply_add(r, series, splat(0.5))
    series = multiply_add(r * r, series, r)
    return multiply_add(power, series, power + splat(addend))


cdef inline vec exponential(vec x) noexcept nogil:
    return exp_plus(x, -0.0)


cdef inline vec logistic(vec x) noexcept nogil:
    return splat(1) / exp_plus(-x, 1)


cdef inline vec log_one_plus(vec x) noexcept nogil:
    """log(1 + x) for x in [0, 1], as the series of 2·atanh(x / (2 + x))."""
    cdef vec s = x / (splat(2) + x)
    cdef vec series = splat(0)
    cdef int power
    for power in range(13, 0, -2):
        series = multiply_add(s * s, series, splat(2.0 / power))
    return s * series


cdef inline vec logarithm(vec x) noexcept nogil:
    """log x for positive, finite, normal x."""
    cdef vec mantissa = from_bits((to_bits(x) & 0x007FFFFFU) | 0x3F800000U)
    cdef vec exponent = from_bits((to_bits(x) >> 23) | 0x4B000000U) - splat(8388608 + 127)
    return exponent * splat(M_LN2) + log_one_plus(mantissa - splat(1))


cdef inline vec normal_cdf(vec x, vec* density) noexcept nogil:
    """Φ(x), by formula 26.2.17 of Abramowitz and Stegun. Also gives φ(x)."""
    cdef vec t = splat(1) / multiply_add(absolute(x), splat(0.2316419), splat(1))
    cdef vec series = multiply_add(t, splat(1.330274429), splat(-1.821255978))
    series = multiply_add(t, series, splat(1.781477937))
    series = multiply_add(t, series, splat(-0.356563782))
    series = multiply_add(t, series, splat(0.319381530))
    density[0] = exponential(x * x * splat(-0.5)) * splat(0.3989422804014327)
    cdef vec tail = density[0] * t * series
    return if_greater(x, splat(0), splat(1) - tail, tail)


cdef inline vec cosine_of_turns(vec turns, vec* sine) noexcept nogil:
    """cos(2π·turns), from the Taylor series at half the angle. Also gives the sine."""
    turns = clamp(turns, splat(4194304))
    cdef vec half = (turns - nearest_integer(turns)) * splat(M_PI)
    cdef vec half_sine = splat(0), half_cosine = splat(0)
    cdef double factorial = 6227020800.0  # 13!
    cdef int power
    for power in range(13, 0, -2):
        half_sine = splat(1 / factorial) - half * half * half_sine
        half_cosine = splat(power / factorial) - half * half * half_cosine
        factorial /= power * max(power - 1, 1)
    half_sine *= half
    sine[0] = splat(2) * half_sine * half_cosine
    return splat(1) - splat(2) * half_sine * half_sine
