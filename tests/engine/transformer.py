"""A transformer's layers in plain float64 NumPy, on arrays of [sample][token][value]."""

import numpy as np
from scipy import special


def layer_norm(x, epsilon):
    return (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.var(axis=-1, keepdims=True) + epsilon)


def attend(queries, keys, values, n_heads):
    q, k, v = (x.reshape(*x.shape[:2], n_heads, -1).swapaxes(1, 2) for x in (queries, keys, values))
    shares = special.softmax(q @ k.swapaxes(2, 3) / np.sqrt(q.shape[-1]), axis=-1)
    return (shares @ v).swapaxes(1, 2).reshape(queries.shape)


def gelu(x):
    return x * special.ndtr(x)
