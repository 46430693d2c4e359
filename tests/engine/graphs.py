"""Seeded random graphs, written as a user would write `layers`."""

import functools
import os
import random
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skdnn._graph.activations import ACTIVATIONS
from skdnn._graph.nodes import Flatten
from skdnn.layers import (
    Activation,
    BatchNorm,
    Concatenate,
    Conv,
    Dense,
    Differences,
    Dropout,
    GlobalPool,
    Pool,
    Residual,
)
from tests.engine import harness
from tests.engine.inputs import random_scaling

SEEDS = range(int(os.environ.get("SKDNN_GRAPHS", "100")))
MOST_VALUES = 4000  # of one sample after any layer
DEEPEST = 3
FUNCTIONS = [*ACTIVATIONS, "relu", "relu", "relu", "maxout"]  # ReLU has the most fast paths


def shape_after(path, shape):
    """None if the path cannot take this shape, or would be slow to check."""
    try:
        *_, last, output = harness.graph_of(shape, 1, (), "relu", layers=(Dropout(0), *path)).nodes
    except ValueError:
        return None
    end = last.input if isinstance(last, Flatten) else output.input
    return end.lengths if end.size <= MOST_VALUES else None


class Author(random.Random):
    """Proposes layers, and keeps those that fit."""

    def one_of(self, *values):
        return self.choice(values)

    def extent(self, shape, *values):
        return tuple(self.choice(values) for _ in shape[:-1])

    def path(self, shape, length, depth=0):
        path = []
        while length:
            more = self.proposal(shape_after(path, shape), depth)
            more = self.choice([more] * 7 + [[self.choice(path or more)]])  # one used twice
            if shape_after(path + more, shape):
                path, length = path + more, length - 1
        return path

    def proposal(self, shape, depth):
        kinds = [self.activation] * 3 + [self.batch_norm, self.dropout, self.unit]
        kinds += [self.convolution, self.pooling] * 2 if shape[:-1] else [self.dense] * 2
        kinds += [self.flattening] * (depth == 0 and len(shape) > 1)
        if depth < DEEPEST and self.random() < 0.4 - 0.07 * depth:
            return [self.one_of(self.residual, self.concatenation)(shape, depth + 1)]
        return self.choice(kinds)(shape)

    def activation(self, shape):
        return [Activation(self.choice(FUNCTIONS))]

    def batch_norm(self, shape):
        return [Differences()] * (len(shape) == 2 and shape[0] % 2) + [BatchNorm()]

    def dropout(self, shape):
        return [Dropout(self.one_of(0.0, 0.2, 0.5))]

    def dense(self, shape):
        return [Dense(self.one_of(1, 2, 3, 8, 15, 16, 17, 32, 50))]

    def flattening(self, shape):
        return self.one_of(self.dense(shape), [GlobalPool()], [GlobalPool("max")])

    def unit(self, shape):
        """The runs of layers that the planner fuses or reorders."""
        if len(shape) == 1:
            middle = [Activation(), *self.one_of([], self.dropout(shape))]
            return [*self.dense(shape), *middle, *self.dense(shape)]
        return [*self.convolution(shape), *self.activation(shape), *self.pooling(shape)]

    def convolution(self, shape):
        paddings = ["same", "same", "valid", self.extent(shape, 0, 1, 2, 4)]
        layer = Conv(
            self.one_of(1, 2, 3, 4, 8, 16, 17),
            self.extent(shape, 1, 2, 3, 3, 5),
            strides=self.extent(shape, 1, 1, 1, 2, 3),
            dilation=self.extent(shape, 1, 1, 1, 2),
            padding=self.choice(paddings + ["causal"] * (len(shape) == 2)),
        )
        return [layer]

    def pooling(self, shape):
        kind = self.one_of("max", "max", "average", "sum", "l2")
        size, strides = self.extent(shape, 1, 2, 3), self.extent(shape, 1, 1, 2, 3)
        return [Pool(kind, size, strides=strides, padding=tuple(map(self.randrange, size)))]

    def winograd(self, shape, in_squares=False):
        """Two convolutions, the second with enough channels for the transforms to pay."""
        filters, width = 48 if len(shape) == 2 else 17, self.one_of(3, 4, 5)
        if in_squares:
            filters, width = 25, 3
        padding = self.one_of("same", "same", "causal" if len(shape) == 2 else "valid", 5)
        wide = Conv(filters, (3, width)[3 - len(shape) :], padding=padding)
        body = [wide, *self.one_of([], self.activation(shape))]
        forks = [Residual(body, [wide]), Concatenate([body, [wide]]), Residual(body)]
        first = Conv(filters, 1) if shape[-1] < filters else Dropout(0.1)
        return [first, self.choice(forks if padding in ("same", "causal") else forks[:2])]

    def branches(self, shape, count, depth):
        """Paths that end with the same sides. Any that shrink or grow do so by a shared layer."""
        start = self.one_of([], [], self.proposal(shape, DEEPEST))
        start = start if shape_after(start, shape) else []
        middle, paths = shape_after(start, shape), []
        while len(paths) < count:
            path = start + self.path(middle, self.one_of(0, 1, 1, 2, 3), depth)
            if (end := shape_after(path, shape)) and end[:-1] == middle[:-1]:
                paths.append(path)
        return paths

    def residual(self, shape, depth):
        paths = self.branches(shape, 2, depth)
        body, shortcut = (shape_after(path, shape) for path in paths)
        if body != shortcut:
            paths[0].append(Conv(shortcut[-1], 1) if shape[:-1] else Dense(shortcut[-1]))
        return Residual(*paths)

    def concatenation(self, shape, depth):
        return Concatenate(self.branches(shape, self.one_of(1, 2, 2, 3), depth))


class Case(NamedTuple):
    shape: tuple
    options: dict[str, Any]  # for `random_model`
    n_rows: int
    is_sparse: bool

    def model(self, **more):
        return harness.random_model(self.shape, activation="relu", **self.options | more)

    def rows(self, seed=0):
        X = np.random.default_rng(seed).standard_normal((self.n_rows, *self.shape), np.float32)
        return sparse.csr_matrix(X * (np.abs(X) > 0.7)) if self.is_sparse else X


@functools.cache
def random_case(seed):
    """Tables, sparse tables, signals and images take turns."""
    author, kind = Author(seed), ("table", "sparse", "signal", "image", "image")[seed % 5]
    one_of, start = author.one_of, []
    options = {"outputs": one_of(2, 3, 17), "seed": seed}
    if kind in ("table", "sparse"):
        shape, n_rows = (one_of(2, 3, 6, 16, 17, 40),), one_of(9, 23, 67, 130)
        if kind == "table" and author.random() < 0.5:
            options |= {"embedded_columns": (0, shape[0] - 1), "bins": one_of(0, 0, 1, 5, 48)}
        options["input_gains"] = author.random() < 0.25
    else:
        sides = [author.randint(1, 30)] if kind == "signal" else author.choices(range(1, 9), k=2)
        shape, n_rows = (*sides, one_of(1, 2, 3, 4, 16, 17)), one_of(7, 11, 35)
        if author.random() < 0.15:
            shape = (32, one_of(3, 48)) if kind == "signal" else (4, 12, one_of(3, 17))
            start, n_rows = author.winograd(shape), 7
            start = start if shape_after(start, shape) else []
        elif kind != "signal" and seed % 6 == 3:
            shape = (10, 14, one_of(3, 25))
            start, n_rows = author.winograd(shape, in_squares=True), 7
            start = start if shape_after(start, shape) else []
        if author.random() < 0.25:
            options |= {"random_shift": one_of(0, 2), "random_flip": one_of(False, True)}
            options |= {"random_zoom": 0.3 * (seed % 2), "random_rotation": 40 * (seed % 5 == 3)}
    if not start:  # chance seldom begins with these
        start = {1: [Concatenate([[], [Dense(3)]])], 2: [BatchNorm()]}.get(seed % 25, [])
    front = {name: options[name] for name in ("embedded_columns", "bins") if name in options}
    embedded = harness.graph_of(shape, 1, (), "relu", **front).nodes[0].output.lengths
    rest = author.path(
        shape_after(start, embedded if front else shape), author.randint(1, 3 if start else 5)
    )
    options["layers"] = (*start, *rest)
    options["scaling"] = random_scaling(one_of(None, "standard"), shape[-1], kind != "sparse")
    return Case(shape, options, n_rows, kind == "sparse")
