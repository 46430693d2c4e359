# Losses, with one sample in each lane, so that a narrow output wastes none. Each function turns
# logits [output][LANES] into their gradients in place and returns the samples' losses.
from libc.string cimport memcpy

from skdnn._engine.kernels.contracts cimport LossKind, LossRows


cdef inline vec class_target(const LossRows* rows, vec labels, Py_ssize_t output) noexcept nogil:
    cdef vec spread = splat(rows.label_smoothing / rows.n_outputs)
    cdef vec peak = spread + splat(1 - rows.label_smoothing)
    return if_greater(absolute(labels - splat(output)), splat(0.5), spread, peak)


cdef inline vec softmax_loss(const LossRows* rows, float* logits, vec labels) noexcept nogil:
    cdef Py_ssize_t output, n_outputs = rows.n_outputs
    cdef vec largest = load(logits), total = splat(0), loss = splat(0)
    cdef vec squared_error = splat(0), expected_error = splat(0), x, error
    for output in range(1, n_outputs):
        largest = maximum(largest, load(logits + output * LANES))
    for output in range(n_outputs):
        x = load(logits + output * LANES) - largest
        loss -= class_target(rows, labels, output) * x
        x = exponential(x)
        total += x
        store(logits + output * LANES, x)

    cdef vec normaliser = splat(1) / total
    if rows.kind == LossKind.SOFTMAX_LOG_LOSS:
        for output in range(n_outputs):
            x = load(logits + output * LANES) * normaliser
            store(logits + output * LANES, x - class_target(rows, labels, output))
        return loss + logarithm(total)

    for output in range(n_outputs):
        x = load(logits + output * LANES) * normaliser
        error = x - class_target(rows, labels, output)
        squared_error += error * error
        expected_error += x * error
    for output in range(n_outputs):
        x = load(logits + output * LANES) * normaliser
        error = x - class_target(rows, labels, output)
        store(logits + output * LANES, x * (error - expected_error))
    return splat(0.5) * squared_error


cdef inline vec tweedie_loss(float power, vec z, vec target, vec* gradient) noexcept nogil:
    """Half the deviance at the mean eᶻ, for a power other than one or two."""
    cdef vec below = splat(1 - power), above = splat(2 - power)
    cdef vec pull = target * exponential(below * z), push = exponential(above * z)
    cdef vec constant = exponential(above * logarithm(maximum(splat(1e-30), target)))
    gradient[0] = push - pull
    constant = if_greater(target, splat(0), constant, splat(0))
    return constant / (below * above) - pull / below + push / above


cdef inline vec output_loss(
    const LossRows* rows, Py_ssize_t output, vec z, vec target, vec* gradient
) noexcept nogil:
    """The loss of one output, for the kinds that sum over outputs."""
    cdef vec slope, error
    if rows.kind == LossKind.SQUARED_ERROR:
        gradient[0] = z - target
        return splat(0.5) * gradient[0] * gradient[0]
    if rows.kind == LossKind.HUBER:
        gradient[0] = clamp(z - target, splat(1))
        return gradient[0] * (z - target - splat(0.5) * gradient[0])
    if rows.kind == LossKind.POISSON:
        gradient[0] = exponential(z) - target
        # Half the deviance, so that a perfect prediction costs nothing.
        return gradient[0] + target * (logarithm(maximum(splat(1e-30), target)) - z)
    if rows.kind == LossKind.GAMMA:
        gradient[0] = splat(1) - target * exponential(-z)
        return z - logarithm(maximum(splat(1e-30), target)) - gradient[0]
    if rows.kind == LossKind.TWEEDIE:
        return tweedie_loss(rows.power, z, target, gradient)
    if rows.kind == LossKind.ABSOLUTE_ERROR:
        gradient[0] = if_greater(z, target, splat(1), if_greater(target, z, splat(-1), splat(0)))
        return absolute(z - target)
    if rows.kind == LossKind.QUANTILE:
        slope = if_greater(target, z, splat(-rows.levels[output]), splat(0))
        gradient[0] = if_greater(z, target, splat(1 - rows.levels[output]), slope)
        return gradient[0] * (z - target)

    target += splat(rows.label_smoothing) * (splat(0.5) - target)
    error = sigmoid(z, &slope) - target
    if rows.kind == LossKind.LOGISTIC_SQUARED_ERROR:
        gradient[0] = error * slope
        return splat(0.5) * error * error
    gradient[0] = error
    return maximum(splat(0), z) - z * target + log_one_plus(exponential(-absolute(z)))


cdef inline vec if_known(vec target, vec x) noexcept nogil:
    """Zero where the target is NaN, which is greater than nothing."""
    return if_greater(absolute(target), splat(-1), x, splat(0))


cdef void evaluate_loss(const LossRows* rows) noexcept nogil:
    cdef Py_ssize_t n_outputs = rows.n_outputs, stride = rows.stride, first, count, i
    cdef float* logits = rows.scratch
    cdef float* targets = rows.scratch + n_outputs * LANES
    cdef bint is_softmax = rows.kind in (LossKind.SOFTMAX_LOG_LOSS, LossKind.SOFTMAX_SQUARED_ERROR)
    cdef float lanes[LANES]
    cdef vec loss, gradient, weight, target, term
    for first from 0 <= first < rows.count by LANES:
        count = min(LANES, rows.count - first)
        transpose(rows.logits + first * stride, stride, count, n_outputs, logits, LANES)
        transpose(
            rows.targets + first * stride, stride, count, 1 if is_softmax else n_outputs,
            targets, LANES,
        )
        if rows.logit_scale != 1:
            blend(logits, rows.logit_scale, logits, 0, n_outputs * LANES)
        if is_softmax:
            loss = softmax_loss(rows, logits, load(targets))
        else:
            loss = splat(0)
            for i from 0 <= i < n_outputs * LANES by LANES:
                target = load(targets + i)
                term = output_loss(rows, i // LANES, load(logits + i), target, &gradient)
                loss += if_known(target, term)
                store(logits + i, if_known(target, gradient))

        store(lanes, splat(0))
        memcpy(lanes, rows.weights + first, count * sizeof(float))
        weight = load(lanes)
        store(lanes, weight * loss)
        memcpy(rows.losses + first, lanes, count * sizeof(float))
        if rows.gradients:
            for i from 0 <= i < n_outputs * LANES by LANES:
                store(logits + i, load(logits + i) * weight * splat(rows.gradient_scale))
            transpose(logits, LANES, n_outputs, count, rows.gradients + first * stride, stride)
