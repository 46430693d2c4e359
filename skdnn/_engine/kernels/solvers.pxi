# A solver is one function. It advances its moments, gives the step size that each weight sees,
# and returns how far the weights fall.
from skdnn._engine.kernels.contracts cimport SolverKind, Update

cdef enum:
    AHEAD = 512  # floats


cdef inline vec decay_towards(float* average, float decay, vec value) noexcept nogil:
    cdef vec result = multiply_add(splat(decay), load(average), splat(1 - decay) * value)
    store(average, result)
    return result


cdef inline vec adaptive_step(const Update* u, vec squares) noexcept nogil:
    return splat(u.rate) / (square_root(squares) + splat(u.epsilon))


cdef inline vec sgd(const Update* u, vec gradient, float* velocities, vec* step) noexcept nogil:
    cdef vec fall = splat(u.rate) * gradient
    cdef vec velocity = multiply_add(splat(u.momentum), load(velocities), fall)
    store(velocities, velocity)
    # Momentum multiplies a steady gradient's effect, and the L1 step must keep up with it.
    step[0] = splat(u.rate / (1 - u.momentum) if u.momentum < 1 else u.rate)
    return multiply_add(splat(u.momentum), velocity, fall) if u.nesterov else velocity


cdef inline vec adam(
    const Update* u, vec gradient, float* means, float* squares, vec* step
) noexcept nogil:
    """The rate already holds the correction for the moments' start at zero."""
    step[0] = adaptive_step(u, decay_towards(squares, u.beta_2, gradient * gradient))
    return step[0] * decay_towards(means, u.beta_1, gradient)


cdef inline vec rmsprop(const Update* u, vec gradient, float* squares, vec* step) noexcept nogil:
    step[0] = adaptive_step(u, decay_towards(squares, u.beta_2, gradient * gradient))
    return step[0] * gradient


cdef inline vec adagrad(const Update* u, vec gradient, float* squares, vec* step) noexcept nogil:
    store(squares, multiply_add(gradient, gradient, load(squares)))
    step[0] = adaptive_step(u, load(squares))
    return step[0] * gradient


cdef float update(
    const Update* rule, float* weights, const float* gradients, float* first_moments,
    float* second_moments, Py_ssize_t size,
) noexcept nogil:
    """Take one step, and return the penalty of the weights before it."""
    cdef Update u = rule[0]
    cdef Py_ssize_t i
    cdef vec weight, gradient, fall, step
    cdef vec magnitudes = splat(0), squares = splat(0)
    for i from 0 <= i < size by LANES:
        # All three may have left the cache since the last step.
        prefetch_to_write(weights + i + AHEAD)
        prefetch_to_write(first_moments + i + AHEAD)
        prefetch_to_write(second_moments + i + AHEAD)
        weight, gradient = load(weights + i), load(gradients + i)
        if u.l2 > 0:
            squares = multiply_add(weight, weight, squares)
            gradient = multiply_add(splat(u.l2), weight, gradient)
        if u.solver == SolverKind.ADAM or u.solver == SolverKind.MUON:
            fall = adam(&u, gradient, first_moments + i, second_moments + i, &step)
        elif u.solver == SolverKind.SGD:
            fall = sgd(&u, gradient, first_moments + i, &step)
        elif u.solver == SolverKind.RMSPROP:
            fall = rmsprop(&u, gradient, second_moments + i, &step)
        else:
            fall = adagrad(&u, gradient, second_moments + i, &step)
        if u.l1 > 0:
            magnitudes += absolute(weight)
        weight = multiply_add(weight, splat(u.shrinkage), -fall)
        if u.l1 > 0:
            # A proximal step lands on zero exactly, where a subgradient would hop over it.
            weight -= clamp(weight, step * splat(u.l1))
        store(weights + i, weight)
    return sum_lanes(splat(u.l1) * magnitudes + splat(u.l2 / 2) * squares)


cdef float advance_momentum(
    const Update* rule, const float* weights, const float* gradients, float* momenta,
    float* directions, Py_ssize_t size,
) noexcept nogil:
    """Write the directions that Muon whitens, and return the weights' L2 penalty."""
    cdef Update u = rule[0]
    cdef Py_ssize_t i
    cdef vec gradient, momentum, squares = splat(0)
    for i from 0 <= i < size by LANES:
        gradient = load(gradients + i)
        if u.l2 > 0:
            squares = multiply_add(load(weights + i), load(weights + i), squares)
            gradient = multiply_add(splat(u.l2), load(weights + i), gradient)
        momentum = multiply_add(splat(u.momentum), load(momenta + i), gradient)
        store(momenta + i, momentum)
        if u.nesterov:
            momentum = multiply_add(splat(u.momentum), momentum, gradient)
        store(directions + i, momentum)
    return u.l2 / 2 * sum_lanes(squares)
