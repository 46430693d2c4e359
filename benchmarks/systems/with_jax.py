"""A workload in JAX with optax, compiled an epoch at a time or, for convolutions, a step."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

from benchmarks.data import load
from benchmarks.workloads import LEARNING_RATE, Workload

Layers = list[tuple[Array, ...]]  # weights, bias, and any normalisation's scales
State = tuple[Layers, Any]  # the weights and the optimiser's moments

OPTIMISER = optax.adam(LEARNING_RATE)


def train(workload: Workload) -> Callable[[], dict]:
    jax.clear_caches()
    X, y = map(jnp.asarray, load(workload))
    rng = np.random.default_rng(0)
    networks = [
        [_initial_layer(*layer, workload.residual, rng) for layer in workload.initial_weights()]
        for _ in range(workload.networks)
    ]
    start = jax.jit(lambda layers: (layers, OPTIMISER.init(layers)))
    epoch = _stepped_epoch(workload) if workload.filters else _scanned_epoch(workload)
    initial, batches_shape = networks[0], (-1, workload.batch)
    if workload.networks > 1:
        initial = jax.tree.map(lambda *arrays: jnp.stack(arrays), *networks)
        start, batches_shape = jax.jit(jax.vmap(start)), (workload.networks, *batches_shape)
        epoch = jax.jit(jax.vmap(epoch, (None, None, 0, 0)), donate_argnums=2)

    def run() -> dict:
        shuffler = np.random.default_rng(0)  # far quicker than `jax.random.permutation` on a CPU
        state = start(initial)
        for _ in range(workload.epochs):
            orders = np.array([shuffler.permutation(workload.rows) for _ in networks], np.int32)
            state, losses = epoch(X, y, state, orders.reshape(batches_shape))
        jax.block_until_ready(state)
        return {"loss": float(np.mean(jax.device_get(losses)))}

    return run


def _scanned_epoch(workload: Workload) -> Callable:
    def epoch(X: Array, y: Array, state: State, batches: Array) -> tuple[State, Array]:
        unroll = 4 if workload.is_small else 1
        return lax.scan(partial(_step, workload, X, y), state, batches, unroll=unroll)

    return jax.jit(epoch, donate_argnums=2)


def _stepped_epoch(workload: Workload) -> Callable:
    # XLA's convolutions are slower inside a compiled loop.
    step = jax.jit(partial(_step, workload), donate_argnums=2)

    def epoch(X: Array, y: Array, state: State, batches: np.ndarray) -> tuple[State, list[Array]]:
        losses = []
        for rows in batches:
            state, loss = step(X, y, state, rows)
            losses.append(loss)
        return state, losses

    return epoch


def _initial_layer(
    shape: tuple[int, ...], deviation: float, normalises: bool, rng: np.random.Generator
) -> tuple[Array, ...]:
    weights = rng.standard_normal(shape, dtype=np.float32) * deviation
    scales = [jnp.ones(shape[-1])] if normalises and len(shape) > 2 else []
    return jnp.asarray(weights), jnp.zeros(shape[-1]), *scales


def _step(workload: Workload, X: Array, y: Array, state: State, rows: Array) -> tuple[State, Array]:
    layers, moments = state
    loss, gradients = jax.value_and_grad(_loss)(layers, workload, X[rows], y[rows])
    updates, moments = OPTIMISER.update(gradients, moments)
    return (optax.apply_updates(layers, updates), moments), loss


def _loss(layers: Layers, workload: Workload, x: Array, y: Array) -> Array:
    remaining = iter(layers)
    if workload.filters:
        x = x.reshape(-1, *workload.image_shape)
        for stage in range(len(workload.filters)):
            weights, bias, *scales = next(remaining)
            x = _convolve(x, weights, 1 if stage else workload.stride)
            if workload.residual:
                x = inner = jax.nn.relu(_normalise(x, bias, *scales))
                for finish in (jax.nn.relu, x.__add__):
                    weights, bias, scale = next(remaining)
                    inner = finish(_normalise(_convolve(inner, weights, 1), bias, scale))
                x = jax.nn.relu(_max_pool(inner, *workload.pool))
            else:
                # Bias and ReLU commute with max pooling, and cost less after it.
                x = jax.nn.relu(_max_pool(x, *workload.pool) + bias)
        x = x.reshape(len(x), -1) if workload.hidden else x.mean((1, 2))
    for _ in workload.hidden:
        weights, bias = next(remaining)
        x = jax.nn.relu(x @ weights + bias)
    weights, bias = next(remaining)
    logits = x @ weights + bias
    if workload.classes == 2:
        return optax.sigmoid_binary_cross_entropy(logits[:, 0], y).mean()
    return optax.softmax_cross_entropy_with_integer_labels(logits, y).mean()


def _convolve(x: Array, weights: Array, stride: int) -> Array:
    padding = "SAME" if stride == 1 else [(side // 2, side // 2) for side in weights.shape[:2]]
    return lax.conv_general_dilated(
        x, weights, (stride, stride), padding, dimension_numbers=("NHWC", "HWIO", "NHWC")
    )


def _normalise(x: Array, offset: Array, scale: Array) -> Array:
    return (x - x.mean((0, 1, 2))) * (scale * lax.rsqrt(x.var((0, 1, 2)) + 1e-5)) + offset


def _max_pool(x: Array, down: int, across: int) -> Array:
    n, height, width, channels = x.shape
    height, width = height // down, width // across
    windows = x[:, : height * down, : width * across]
    return windows.reshape(n, height, down, width, across, channels).max((2, 4))
