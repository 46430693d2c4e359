"""The sets to score on: a folder of .npz files, and Fashion-MNIST."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.data import read_fashion_mnist

ARRAYS = ("X_train", "y_train", "X_test", "y_test")
TABLE_TASKS = ("classification", "regression")

Split = tuple[Any, np.ndarray, Any, np.ndarray]  # X and y to fit on, then X and y to score on


@dataclass(frozen=True)
class Dataset:
    name: str
    task: str  # one of TABLE_TASKS, "signals" or "images"
    path: Path  # an .npz file, or Fashion-MNIST's folder
    regression: bool = False


def find(folder: Path) -> list[Dataset]:
    """Float targets mean regression. Samples are rows, (length, channels) or images, by rank."""
    found = []
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as arrays:
            if missing := [name for name in ARRAYS if name not in arrays]:
                raise SystemExit(f"{path} lacks {', '.join(missing)}")
            rank, regression = arrays["X_test"].ndim, arrays["y_test"].dtype.kind == "f"
        tasks = {2: TABLE_TASKS[regression], 3: "signals", 4: "images"}
        if rank not in tasks:
            raise SystemExit(f"{path}: X has {rank} axes, not 2, 3 or 4")
        found.append(Dataset(path.stem, tasks[rank], path, regression))
    return found


def split(dataset: Dataset, validate: bool, seed: int) -> tuple[np.ndarray, ...]:
    """X and y to fit on, then X and y to score on."""
    X, y, X_test, y_test = _read(dataset)
    if not validate:
        return X, y, X_test, y_test
    # Another split for each seed makes it harder to tune to one split's luck.
    held_out, kept = hold_out(len(X), seed)
    return X[kept], y[kept], X[held_out], y[held_out]


def hold_out(rows: int, seed: int) -> list[np.ndarray]:
    """The numbers of a quarter of the rows, then those of the rest."""
    return np.split(np.random.default_rng(seed).permutation(rows), [rows // 4])


@lru_cache(maxsize=1)
def _read(dataset: Dataset) -> tuple[np.ndarray, ...]:
    if dataset.path.suffix == ".npz":
        with np.load(dataset.path) as arrays:
            return tuple(arrays[name] for name in ARRAYS)
    X, y = read_fashion_mnist(dataset.path, "train")
    X_test, y_test = read_fashion_mnist(dataset.path, "t10k")
    if dataset.task in TABLE_TASKS:
        X, X_test = X.reshape(len(X), -1), X_test.reshape(len(X_test), -1)
    return X, y, X_test, y_test
