"""Train both classifiers on Fashion-MNIST's raw bytes: 60,000 images of clothes, 28 by 28."""

import argparse
import gzip
from pathlib import Path

import numpy as np
from sklearn.datasets import fetch_openml

from skdnn import CNNClassifier, DNNClassifier

OPENML_TRAINING_ROWS = 60_000


def read_idx(folder: Path, name: str) -> np.ndarray:
    """An IDX file of bytes: a type, a count of axes, their lengths, and then the values."""
    if (folder / name).exists():
        content = (folder / name).read_bytes()
    elif (folder / f"{name}.gz").exists():
        content = gzip.decompress((folder / f"{name}.gz").read_bytes())
    else:
        raise SystemExit(f"{folder} holds neither {name} nor {name}.gz.")
    if content[:3] != b"\0\0\x08":
        raise SystemExit(f"{name} is not an IDX file of bytes.")
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)


def load(folder: Path | None) -> list[np.ndarray]:
    """Training images and labels, then test images and labels."""
    if folder is not None:
        kinds = "images-idx3-ubyte", "labels-idx1-ubyte"
        return [read_idx(folder, f"{part}-{kind}") for part in ("train", "t10k") for kind in kinds]
    X, y = fetch_openml("Fashion-MNIST", version=1, return_X_y=True, as_frame=False)
    X, y, n = X.astype(np.uint8).reshape(-1, 28, 28), y.astype(np.uint8), OPENML_TRAINING_ROWS
    return [X[:n], y[:n], X[n:], y[n:]]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", nargs="?", type=Path, help="of the IDX files; else OpenML is asked")
parser.add_argument("--quick", action="store_true", help="one epoch on 1,000 images")
options = parser.parse_args()
X, y, X_test, y_test = (array[: 1000 if options.quick else None] for array in load(options.folder))

shared = {
    "scaling": "standard",
    "alpha": 1e-5,
    "learning_rate": "one_cycle",
    "learning_rate_init": 0.002,
    "random_state": 0,
    "verbose": 1,
}
dnn = DNNClassifier.textbook(hidden_layer_sizes=(256, 128), dropout=0.2, batch_size=128)
dnn.set_params(max_iter=1 if options.quick else 15, **shared).fit(X.reshape(len(X), -1), y)
print(f"DNNClassifier: test accuracy {dnn.score(X_test.reshape(len(X_test), -1), y_test):.4f}")

cnn = CNNClassifier.textbook(
    filters=(32, 64),
    kernel_size=3,
    head="fc",
    hidden_layer_sizes=128,
    batch_norm=True,
    dropout=0.2,
    batch_size=64,
)
cnn.set_params(max_iter=1 if options.quick else 6, **shared).fit(X, y)
print(f"CNNClassifier: test accuracy {cnn.score(X_test, y_test):.4f}")
