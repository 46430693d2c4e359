"""The workloads' data. Every worker makes the same arrays for itself."""

import gzip
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.workloads import Workload


@lru_cache(maxsize=1)  # variants of one workload share their arrays
def load(workload: Workload) -> tuple[Any, np.ndarray]:
    """Float32 samples, channels last, and integer labels."""
    if workload.fashion_mnist:
        images, labels = read_fashion_mnist(workload.fashion_mnist, "train")
        X = images[: workload.rows].reshape(-1, *workload.shape) / np.float32(255)
        return X, labels[: workload.rows]
    rng = np.random.default_rng(0)
    if workload.density:
        return _sparse_rows(workload, workload.density, rng)
    templates = _templates(workload, rng)
    y = rng.integers(workload.classes, size=workload.rows)
    X = rng.standard_normal((workload.rows, *workload.shape), dtype=np.float32)
    X += templates[y]
    return X, y


def make_hard_table(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Noisy and far from linear, so that a stopping rule gets no easy exit."""
    from sklearn.datasets import make_classification

    X, y = make_classification(
        rows, columns, n_informative=20, n_clusters_per_class=8, flip_y=0.05, random_state=0
    )
    return X.astype(np.float32), y


def read_fashion_mnist(folder: Path, part: str) -> tuple[np.ndarray, np.ndarray]:
    """The raw uint8 images and the labels of the part "train" or "t10k"."""

    def read(name: str, header_bytes: int) -> np.ndarray:
        path = folder / f"{part}-{name}-ubyte.gz"
        if not path.is_file():
            raise FileNotFoundError(
                f"{path} is missing: install Debian's dataset-fashion-mnist or give --fashion-mnist"
            )
        return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header_bytes)

    return read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8).astype(np.int64)


def _templates(workload: Workload, rng: np.random.Generator) -> np.ndarray:
    if not workload.filters:
        return 0.5 * rng.standard_normal((workload.classes, *workload.shape), dtype=np.float32)
    # A repeating patch is a texture, which a network can still see after global pooling.
    height, width, channels = workload.image_shape
    patches = rng.standard_normal((workload.classes, 4, 4, channels), dtype=np.float32)
    tiled = patches[:, np.arange(height) % 4][:, :, np.arange(width) % 4]
    return tiled.reshape(workload.classes, *workload.shape)


def _sparse_rows(
    workload: Workload, density: float, rng: np.random.Generator
) -> tuple[Any, np.ndarray]:
    from scipy.sparse import csr_matrix

    # One entry in each band of columns gives sorted indices with no duplicates.
    per_row = round(workload.shape[0] * density)
    band = workload.shape[0] // per_row
    y = rng.integers(workload.classes, size=workload.rows)
    offsets = rng.integers(band, size=(workload.rows, per_row))
    # As in text, a few entries come from a small vocabulary that belongs to the class.
    telling = rng.random(offsets.shape) < 0.1
    columns = np.where(telling, y[:, None], offsets) + band * np.arange(per_row)
    values = rng.random(columns.size, dtype=np.float32)
    starts = per_row * np.arange(workload.rows + 1)
    return csr_matrix((values, columns.ravel(), starts), (workload.rows, *workload.shape)), y
