"""Turns X, as people hold it, into an array that the engine can read without a copy."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import assert_all_finite, check_array

from skdnn._data.arrays import chunks_of
from skdnn._data.rows import LONG_FORMAT
from skdnn._inputs.columns import Encoder
from skdnn._inputs.containers import open_samples
from skdnn._inputs.signals import Padded
from skdnn._rules import brief


@dataclass(frozen=True)
class Reading:
    """The parameters that say how X is read."""

    owner: str  # the estimator's name, for messages
    takes_maps: bool
    missing_values: str = "error"
    categorical_features: Any = None
    text_features: Any = None
    monotonic_cst: Any = None
    warm_start: bool = False
    input_shape: tuple[int, ...] | None = None
    conv_dims: int | str = "auto"
    data_format: str = "auto"
    may_skip_columns: bool = False  # whether the first layer can read just some of a sparse X's

    @property
    def imputes(self) -> bool:
        return self.missing_values == "impute"


def check_columns(X: Any, encoder: Encoder, reading: Reading, name: str = "X") -> Any:
    if issparse(X):
        raise ValueError(f"{name} is sparse, but {reading.owner} was fitted on mixed columns.")
    if len(shape := getattr(X, "shape", ())) == 2:
        check_shape(shape[1:], (encoder.n_columns,), reading.owner, name)
    return X


def check_samples(
    X: Any, reading: Reading, given_shape: tuple[int, ...] | None, name: str = "X"
) -> Any:
    """Validate X, whose samples must have `given_shape` unless that is None.

    Dense values are not checked for NaN here: the engine notices as it reads them.
    """
    if isinstance(X, Padded):
        return X
    X = open_samples(X, name, reading.takes_maps)
    if getattr(X, "ndim", 2) > 2 and not reading.takes_maps:
        raise ValueError(
            f"{name} has samples of shape {X.shape[1:]}, but a DNN takes a 2D table. Flatten "
            f"them with {name}.reshape(len({name}), -1), or use a CNN."
        )
    try:
        X = check_array(
            X,
            accept_sparse=not reading.takes_maps and "csr",
            allow_nd=reading.takes_maps,
            ensure_all_finite=False,
            estimator=reading.owner,
            input_name="X",
        )
    except ValueError as error:
        if name == "X":
            raise
        raise ValueError(f"In {name}: {error}") from error
    check_shape(X.shape[1:], given_shape, reading.owner, name)
    if X.dtype.kind in "mM":
        raise ValueError(f"{name} holds dates or durations ({X.dtype}); convert them to numbers.")
    if X.dtype.char in "Og":  # long double is a type of its own even where it has 64 bits
        X = X.astype(np.float64)
    if issparse(X):
        X = canonical(X)
        check_finite(X, reading.imputes, name, checks_sparse=True)
    return X


def check_finite(
    X: Any,
    allow_nan: bool,
    name: str = "X",
    rows: np.ndarray | None = None,
    checks_sparse: bool = False,
) -> None:
    """A sparse matrix and padded signals have been checked as they were read."""
    if isinstance(X, Padded) or issparse(X) != checks_sparse or X.dtype.kind != "f" or not X.size:
        return
    numbers = X.data if checks_sparse else X
    for chunk in chunks_of(np.arange(len(numbers)) if rows is None else rows, numbers):
        values = numbers[chunk]
        if not allow_nan and np.isnan(values).any():
            first, *place = np.argwhere(np.isnan(values))[0].tolist()
            column = X.indices[chunk[first]] if checks_sparse else place[0]
            raise NaNError(name, int(column) if X.ndim == 2 else None, int(chunk[first]))
        with np.errstate(invalid="ignore"):  # its first test is a sum, which may overflow
            assert_all_finite(values, allow_nan=True, input_name=name)


class NaNError(ValueError):
    """Its arguments are the input's name, and a table's column or else None and the sample."""

    def __str__(self) -> str:
        name, column, sample = self.args
        place = f"sample {sample}" if column is None else f"column {brief(column)}"
        return (
            f"Input {name} contains NaN, in {place}. Fill in the missing values or, with a DNN, "
            f"pass missing_values='impute'."
        )

    def naming(self, columns: Any) -> ValueError:
        """A plain error, with the column's name if there are any."""
        name, column, sample = self.args
        is_named = columns is not None and column is not None and column < len(columns)
        return ValueError(str(NaNError(name, columns[column] if is_named else column, sample)))


def too_large(name: str = "X") -> ValueError:
    return ValueError(
        f"{name} contains values too large for float32 arithmetic. Rescale it or, if only a few "
        f"are, fit with scaling='robust'."
    )


def check_shape(
    shape: tuple[int, ...], given_shape: tuple[int, ...] | None, owner: str, name: str
) -> None:
    if given_shape in (None, shape):
        return
    if given_shape and len(shape) == len(given_shape) == 1:  # scikit-learn's words
        raise ValueError(
            f"{name} has {shape[0]} features, but {owner} is expecting {given_shape[0]} features "
            f"as input."
        )
    is_single = given_shape and shape == given_shape[1:]
    advice = f" Put a single sample in a list, as [{name}]." if is_single else ""
    may_be_long = given_shape and (len(shape), len(given_shape)) == (1, 2)
    raise ValueError(
        f"{name} has samples of shape {shape}, but {owner} was fitted on samples of shape "
        f"{given_shape}.{advice}{LONG_FORMAT if may_be_long else ''}"
    )


def canonical(X: Any) -> Any:
    """The engine trusts the indices, so they are checked, on a matrix of our own."""
    X = type(X)((X.data, X.indices, X.indptr), shape=X.shape)
    X.check_format(full_check=True)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X
