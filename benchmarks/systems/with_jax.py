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

Layers = list[tuple[Array, Array]]
State = tuple[Layers, Any]  # the weights and the optimiser's moments

OPTIMISER = optax.adam(LEARNING_RATE)


def train(workload: Workload) -> Callable[[], dict]:
    jax.clear_caches()
    X, y = map(jnp.asarray, load(workload))
    rng = np.random.default_rng(0)
    initial = [_initial_layer(*layer, rng) for layer in workload.initial_weights()]
    start = jax.jit(lambda layers: (layers, OPTIMISER.init(layers)))
    epoch = _stepped_epoch(workload) if workload.filters else _scanned_epoch(workload)

    def run() -> dict:
        shuffler = np.random.default_rng(0)  # far quicker than `jax.random.permutation` on a CPU
        state = start(initial)
        for _ in range(workload.epochs):
            batches = shuffler.permutation(workload.rows).astype(np.int32)
            state, losses = epoch(X, y, state, batches.reshape(-1, workload.batch))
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
    shape: tuple[int, ...], deviation: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    weights = rng.standard_normal(shape, dtype=np.float32) * deviation
    return jnp.asarray(weights), jnp.asarray(np.zeros(shape[-1], np.float32))


def _step(workload: Workload, X: Array, y: Array, state: State, rows: Array) -> tuple[State, Array]:
    layers, moments = state
    loss, gradients = jax.value_and_grad(_loss)(layers, workload, X[rows], y[rows])
    updates, moments = OPTIMISER.update(gradients, moments)
    return (optax.apply_updates(layers, updates), moments), loss


def _loss(layers: Layers, workload: Workload, x: Array, y: Array) -> Array:
    n_stages = len(workload.filters)
    if n_stages:
        x = x.reshape(-1, *workload.image_shape)
        for weights, bias in layers[:n_stages]:
            x = lax.conv_general_dilated(
                x, weights, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
            )
            # Bias and ReLU commute with max pooling, and cost less after it.
            x = jax.nn.relu(_max_pool(x, *workload.pool) + bias)
        x = x.reshape(len(x), -1) if workload.hidden else x.mean((1, 2))
    for weights, bias in layers[n_stages:-1]:
        x = jax.nn.relu(x @ weights + bias)
    weights, bias = layers[-1]
    logits = x @ weights + bias
    if workload.classes == 2:
        return optax.sigmoid_binary_cross_entropy(logits[:, 0], y).mean()
    return optax.softmax_cross_entropy_with_integer_labels(logits, y).mean()


def _max_pool(x: Array, down: int, across: int) -> Array:
    n, height, width, channels = x.shape
    height, width = height // down, width // across
    windows = x[:, : height * down, : width * across]
    return windows.reshape(n, height, down, width, across, channels).max((2, 4))
