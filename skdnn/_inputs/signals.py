"""Signals of unequal lengths."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from skdnn._inputs.containers import fill_masked, map_as_numbers


class Padded(np.ndarray):
    """Finite signals as (n, length, channels), each followed by NaN up to the common length."""

    @property
    def is_signal(self) -> np.ndarray:
        """(n, length)"""
        return ~np.isnan(np.asarray(self)[..., 0])


def shapes_in(X: Any) -> set[tuple[int, ...]]:
    """Those of the samples in a list, or in an array or a Series of objects."""
    is_listed = isinstance(X, list | tuple) or (
        getattr(X, "ndim", None) == 1 and getattr(X, "dtype", None) == np.dtype(object)
    )
    try:
        return set(map(np.shape, X)) if is_listed else set()
    except ValueError:  # a sample is itself ragged, which validation will say
        return set()


def find_time_axis(shapes: set[tuple[int, ...]]) -> int | None:
    """The one axis along which the samples differ, if they can be signals."""
    if {len(shape) for shape in shapes} not in ({1}, {2}):
        return None
    varying = [axis for axis, sizes in enumerate(zip(*shapes, strict=True)) if len(set(sizes)) > 1]
    return varying[0] if len(varying) == 1 else None


def pad_signals(X: Any, channels_first: bool, shortest: int, name: str) -> Padded:
    """`shortest` is the least length to pad to."""
    signals = []
    for number, signal in enumerate(X):
        signal = map_as_numbers(fill_masked(signal), f"signal {number} of {name}")
        try:
            signal = check_array(signal, ensure_2d=False, input_name=name)
        except ValueError as error:
            raise ValueError(f"In signal {number} of {name}: {error}") from error
        signals.append(
            signal[:, None] if signal.ndim == 1 else signal.T if channels_first else signal
        )
    if len({signal.shape[1] for signal in signals}) > 1:
        raise ValueError(f"The signals of {name} differ in their number of channels.")
    dtype = np.float32 if all(signal.dtype == np.float32 for signal in signals) else np.float64
    length = max(shortest, *map(len, signals))
    padded = np.full((len(signals), length, signals[0].shape[1]), np.nan, dtype)
    for row, signal in zip(padded, signals, strict=True):
        row[: len(signal)] = signal
    return padded.view(Padded)
