"""What is recorded beside a saved model, for those who write it and those who check it.

NAME.pickle or NAME.skops   the model
NAME.npz                    its data and predictions, and its outputs after more training
NAME.details.npz            its `transform` outputs, parameters, attributes and layer names
unfitted.pkl, .json         an estimator that was never fitted, and its parameters
"""

import pickle
import zlib

import numpy as np
import pytest
from scipy.sparse import csr_matrix

from skdnn.layers import Layer
from tests.export.networks import mixed_frame, worded_frame

ESTIMATORS = ("CNNClassifier", "CNNRegressor", "DNNClassifier", "DNNRegressor")


def read_model(path):
    if path.suffix == ".skops":
        trusted = [f"skdnn.{name}" for name in ESTIMATORS]
        return pytest.importorskip("skops.io").load(path, trusted=trusted)
    return pickle.loads(path.read_bytes())


def samples_of(data):
    """X in the container that the model was fitted on."""
    if "X" not in data:
        return worded_frame() if "is_worded" in data else mixed_frame()
    if "sparse" in data:
        return csr_matrix(data["X"])
    if "lengths" in data:
        return [x[:length] for x, length in zip(data["X"], data["lengths"], strict=True)]
    if "columns" not in data:
        return data["X"]
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(data["X"], columns=list(map(str, data["columns"])))
    if "categories" in data:
        name = str(data["category_column"])
        frame[name] = pandas.Categorical(frame[name].astype(int), data["categories"])
    return frame


def can_stream(estimator):
    is_balanced = getattr(estimator, "class_weight", None) == "balanced"
    return estimator.solver != "lbfgs" and not is_balanced


def plain(value):
    """A value as JSON can hold it. Weights must load bit for bit, so a checksum stands for them."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, Layer):
        return repr(value)
    if isinstance(value, np.ndarray) and value.dtype == np.float32:
        return f"float32 {value.shape} {zlib.crc32(value.tobytes()):08x}"
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
