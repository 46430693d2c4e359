"""Saves models on one platform, and checks on another that they predict and train the same.

python .ci/exchange_models.py save FILE
python .ci/exchange_models.py open FILE...
"""

import pickle
import sys
import sysconfig
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor

PLATFORM = sysconfig.get_platform()


def cases() -> list[tuple[Any, Any, Any]]:
    images = np.random.default_rng(0).normal(size=(48, 8, 8))
    table = images[:, 0]
    values = table[:, 0] + table[:, 1] * table[:, 2]  # the trend alone would fit a line
    labels = np.where(values > 0, "yes", "no")
    frame = pd.DataFrame({"size": table[:, 0], "kind": list("abc") * 16, "count": range(48)})
    # Smooth activations and pooling, so that rounding cannot send training down another path.
    shared = {"activation": "gelu", "max_iter": 2, "early_stopping": False, "random_state": 0}
    # After one cycle, partial_fit would hardly move the weights.
    shared |= {"learning_rate": "constant", "tol": None}
    # Muon would magnify the rounding in so few filters.
    maps = {"filters": (5, 9), "pooling": "average", "solver": "adam", **shared}
    return [
        (DNNClassifier(**shared), frame, labels),
        (DNNRegressor((19, 7), dropout=0.1, **shared), table, values),
        (CNNClassifier(batch_norm=True, **maps), images, labels),
        (CNNRegressor(conv_dims=1, **maps), images.reshape(48, 64, 1), values),
    ]


def before_and_after_training(saved: bytes, X: Any, y: Any) -> list[np.ndarray]:
    model = pickle.loads(saved)
    outputs = getattr(model, "predict_proba", model.predict)
    before = outputs(X)
    model.partial_fit(X, y)
    return [before, outputs(X)]


def save(path: Path) -> None:
    records = []
    for model, X, y in cases():
        saved = pickle.dumps(model.fit(X, y))
        records.append((saved, before_and_after_training(saved, X, y)))
    path.write_bytes(pickle.dumps((PLATFORM, records)))


def check(path: Path) -> None:
    origin, records = pickle.loads(path.read_bytes())
    gaps = []
    for (model, X, y), (saved, expected) in zip(cases(), records, strict=True):
        actual = before_and_after_training(saved, X, y)
        assert_allclose(actual[0], expected[0], atol=1e-5, err_msg=f"{model} predicts")
        assert_allclose(actual[1], expected[1], atol=1e-4, err_msg=f"{model} trains")
        assert abs(actual[1] - actual[0]).max() > 1e-3, f"{model} has not trained"
        gaps.append([abs(a - b).max() for a, b in zip(actual, expected, strict=True)])
    before, after = np.max(gaps, axis=0)
    print(f"{origin} on {PLATFORM}: within {before:.0e}, and {after:.0e} an epoch later")


warnings.filterwarnings("ignore", module="skdnn")  # two epochs do not converge
for name in sys.argv[2:]:
    {"save": save, "open": check}[sys.argv[1]](Path(name))
