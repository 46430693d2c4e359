"""A tiny DINOv2 in the files of transformers, and its forward pass in float64 NumPy."""

import json

import numpy as np
import pytest

from tests.engine.transformer import attend, gelu, layer_norm
from tests.images.resnet import MEAN, STD

NAME = "facebook/dinov2-small"
WIDTH, HEADS, DEPTH, PATCH, GRID = 12, 2, 2, 4, 5
CONFIG = {
    "model_type": "dinov2",
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_hidden_layers": DEPTH,
    "patch_size": PATCH,
}
PARTS = [f"attention.attention.{name}" for name in ("query", "key", "value")]


def random_arrays():
    rng, arrays = np.random.default_rng(0), {}

    def layer(name, *shape):
        mean, deviation = (0, np.prod(shape[1:]) ** -0.5) if shape[1:] else (1, 0.2)
        arrays[f"{name}.weight"] = rng.normal(mean, deviation, shape)
        arrays[f"{name}.bias"] = rng.normal(0, 0.3, shape[0])

    layer("embeddings.patch_embeddings.projection", WIDTH, 3, PATCH, PATCH)
    arrays["embeddings.cls_token"] = rng.normal(size=(1, 1, WIDTH))
    arrays["embeddings.mask_token"] = np.zeros((1, WIDTH))
    arrays["embeddings.position_embeddings"] = rng.normal(size=(1, 1 + GRID**2, WIDTH))
    for block in (f"encoder.layer.{number}" for number in range(DEPTH)):
        for name in (*PARTS, "attention.output.dense"):
            layer(f"{block}.{name}", WIDTH, WIDTH)
        layer(f"{block}.mlp.fc1", 4 * WIDTH, WIDTH)
        layer(f"{block}.mlp.fc2", WIDTH, 4 * WIDTH)
        for number in (1, 2):
            layer(f"{block}.norm{number}", WIDTH)
            arrays[f"{block}.layer_scale{number}.lambda1"] = rng.normal(size=WIDTH)
    layer("layernorm", WIDTH)
    return {name: x.astype(np.float32) for name, x in arrays.items()}


def write_dinov2(folder, arrays=None, **config):
    (folder / "config.json").write_text(json.dumps(CONFIG | config))
    save_file = pytest.importorskip("safetensors.numpy").save_file
    save_file(arrays or random_arrays(), folder / "model.safetensors")
    return folder


def resizing_matrix(length):
    """Keys' cubic, widened where it shrinks."""
    step = GRID / length
    d = np.abs(np.arange(GRID) + 0.5 - step * (np.arange(length)[:, None] + 0.5)) / max(1, step)
    weights = np.where(d < 1, 1.5 * d**3 - 2.5 * d**2 + 1, -0.5 * (d - 1) * (d - 2) ** 2 * (d < 2))
    return weights / weights.sum(axis=1, keepdims=True)


def features(arrays, pictures):
    def dense(x, name):
        return x @ arrays[f"{name}.weight"].T + arrays.get(f"{name}.bias", 0)

    def norm(x, name):
        return layer_norm(x, 1e-6) * arrays[f"{name}.weight"] + arrays[f"{name}.bias"]

    n, height, width = len(pictures), pictures.shape[1] // PATCH, pictures.shape[2] // PATCH
    patches = ((pictures / 255 - MEAN) / STD).reshape(n, height, PATCH, width, PATCH, 3)
    stem, positions = (
        "embeddings.patch_embeddings.projection",
        arrays["embeddings.position_embeddings"],
    )
    x = np.einsum("nhiwjc,ocij->nhwo", patches, arrays[f"{stem}.weight"]) + arrays[f"{stem}.bias"]
    grid = positions[0, 1:].reshape(GRID, GRID, WIDTH)
    x += np.einsum("hi,wj,ijc->hwc", resizing_matrix(height), resizing_matrix(width), grid)
    first = arrays["embeddings.cls_token"] + positions[:, :1]
    x = np.concatenate([first.repeat(n, axis=0), x.reshape(n, -1, WIDTH)], axis=1)
    for block in (f"encoder.layer.{number}" for number in range(DEPTH)):
        y = attend(*(dense(norm(x, f"{block}.norm1"), f"{block}.{part}") for part in PARTS), HEADS)
        x += dense(y, f"{block}.attention.output.dense") * arrays[f"{block}.layer_scale1.lambda1"]
        y = gelu(dense(norm(x, f"{block}.norm2"), f"{block}.mlp.fc1"))
        x += dense(y, f"{block}.mlp.fc2") * arrays[f"{block}.layer_scale2.lambda1"]
    x = norm(x, "layernorm")
    return np.hstack([x[:, 0], x[:, 1:].mean(axis=1)])
