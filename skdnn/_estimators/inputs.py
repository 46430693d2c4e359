"""Turns X, as people hold it, into an array that the engine can read without a copy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import validate_data

from skdnn._estimators.containers import open_samples
from skdnn._estimators.parameters import Settings

CHUNK_VALUES = 2**18
TIDY_BYTES = 2**25


def check_samples(
    estimator: Any, X: Any, settings: Settings, given_shape: tuple[int, ...] | None, name: str = "X"
) -> Any:
    """Validate X against `given_shape`, or record its features on the estimator if that is None.

    Dense values are not checked for NaN here: the engine notices as it reads them.
    """
    X = open_samples(X, name)
    if getattr(X, "ndim", 2) > 2:
        if not settings.is_convolutional:
            raise ValueError(
                f"{name} has samples of shape {X.shape[1:]}, but a DNN takes a 2D table. Flatten "
                f"them with {name}.reshape(len({name}), -1), or use a CNN."
            )
        _check_shape(estimator, X, given_shape, name)  # scikit-learn would speak of features
    try:
        X = validate_data(
            estimator,
            X,
            reset=given_shape is None,
            accept_sparse=not settings.is_convolutional and "csr",
            allow_nd=settings.is_convolutional,
            ensure_all_finite=False,
        )
    except ValueError as error:
        if name == "X":
            raise
        raise ValueError(f"In {name}: {error}") from error
    _check_shape(estimator, X, given_shape, name)
    if X.dtype.kind in "mM":
        raise ValueError(f"{name} holds dates or durations ({X.dtype}); convert them to numbers.")
    if X.dtype.kind == "O" or X.dtype.itemsize > 8:
        X = X.astype(np.float64)
    if issparse(X):
        X = _canonical(X)
        check_finite(X.data, settings.imputes, name)
    return X


def tidy(X: Any) -> Any:
    """Copy a small array into C order: training gathers its rows again in every epoch."""
    return X if issparse(X) or X.nbytes > TIDY_BYTES else np.ascontiguousarray(X)


def chunks_of(rows: np.ndarray, X: np.ndarray) -> Iterator[np.ndarray]:
    size = max(1, CHUNK_VALUES * len(X) // X.size)
    return (rows[start : start + size] for start in range(0, len(rows), size))


def check_finite(X: Any, allow_nan: bool, name: str = "X", rows: np.ndarray | None = None) -> None:
    if issparse(X) or X.dtype.kind != "f" or not X.size:
        return
    for chunk in chunks_of(np.arange(len(X)) if rows is None else rows, X):
        values = X[chunk]
        if not allow_nan and np.isnan(values).any():
            raise ValueError(
                f"Input {name} contains NaN. Fill in the missing values or, with a DNN, pass "
                f"missing_values='impute'."
            )
        assert_all_finite(values, allow_nan=True, input_name=name)


def too_large(name: str = "X") -> ValueError:
    return ValueError(
        f"{name} contains values too large for float32 arithmetic. Rescale it, or fit with "
        f"scaling='robust'."
    )


def _check_shape(estimator: Any, X: Any, given_shape: tuple[int, ...] | None, name: str) -> None:
    if given_shape is not None and X.shape[1:] != given_shape:
        raise ValueError(
            f"{name} has samples of shape {X.shape[1:]}, but {type(estimator).__name__} was fitted "
            f"on samples of shape {given_shape}."
        )


def _canonical(X: Any) -> Any:
    """The engine trusts the indices, so they are checked, on a matrix of our own."""
    X = type(X)((X.data, X.indices, X.indptr), shape=X.shape)
    X.check_format(full_check=True)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X
