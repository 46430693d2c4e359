"""Opens signals that are held one by one: in a list, as frames, or in the cells of a frame."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import Any

import numpy as np
from narwhals.dependencies import is_into_series, is_pandas_dataframe
from sklearn.utils import check_array

from skdnn._inputs.columns.tables import holds_only_numbers, is_frame, labels_of, wrap
from skdnn._inputs.containers import first_row, open_samples
from skdnn._rules import MOST_SAMPLE_VALUES, brief

Names = tuple[str, ...]  # of the channels; empty if they have none


def samples_in(X: Any) -> Sequence[Any]:
    """Those of a list, or of an array or a series of objects. Any other X has none."""
    if is_into_series(X):
        X = X.to_numpy()
    is_listed = isinstance(X, np.ndarray) and X.ndim == 1 and X.dtype == object
    return list(X) if is_listed or isinstance(X, list | tuple) else []


def shapes_of(samples: Iterable[Any], name: str) -> set[tuple[int, ...]]:
    try:
        shapes = set(map(np.shape, samples))
    except ValueError:  # a sample is itself ragged, which validation will say
        return set()
    if prod(largest := max(shapes, key=prod, default=())) > MOST_SAMPLE_VALUES:
        raise ValueError(
            f"{name} has a sample of shape {largest}, with {prod(largest):,} values; the limit is "
            f"{MOST_SAMPLE_VALUES:,}."
        )
    return shapes


def find_time_axis(shapes: set[tuple[int, ...]]) -> int | None:
    """The one axis along which the samples differ, if they can be signals."""
    if {len(shape) for shape in shapes} not in ({1}, {2}):
        return None
    varying = [axis for axis, sizes in enumerate(zip(*shapes, strict=True)) if len(set(sizes)) > 1]
    return varying[0] if len(varying) == 1 else None


def names_of(frame: Any) -> Names:
    """Columns that are only numbered, as after `DataFrame(array)`, have none."""
    names = tuple(map(str, labels_of(frame) or ()))
    return () if names == tuple(map(str, range(len(names)))) else names


def are_recordings(samples: Sequence[Any]) -> bool:
    """Whether they are frames with a row for each time step."""
    if not (samples and is_frame(first := samples[0])):
        return False
    return bool(names_of(first)) or first.shape[0] > first.shape[1]


def is_nested(X: Any) -> bool:
    """Whether it is a frame whose cells hold signals, with a column for each channel."""
    if not is_frame(X) or 0 in X.shape or holds_only_numbers(X):
        return False
    return any(map(np.ndim, first_row(X)))


def unnest(X: Any, name: str) -> list[np.ndarray]:
    """Each row's signal as (length, channels)."""
    is_pandas, signals = is_pandas_dataframe(X), []
    columns = [x for _, x in X.items()] if is_pandas else [*wrap(X).iter_columns()]
    for number, cells in enumerate(zip(*(x.to_numpy() for x in columns), strict=True)):
        shapes = shapes_of(cells, name)
        if len(shapes) != 1 or len(min(shapes)) != 1:
            found = {x.name: np.shape(cell) for x, cell in zip(columns, cells, strict=True)}
            raise ValueError(
                f"The cells in row {number} of {name} are the channels of one signal, so must be "
                f"series of one length; their shapes are {brief(found)}."
            )
        signals.append(np.column_stack([_as_array(cell, number, name) for cell in cells]))
    return signals


def open_signals(
    samples: Iterable[Any], channels_first: bool, names: Names, name: str
) -> list[np.ndarray]:
    """Each as finite (length, channels), without the NaN that may pad its end."""
    signals = []
    for number, sample in enumerate(samples):
        signal = _as_array(sample, number, name)
        signal = signal[:, None] if signal.ndim == 1 else signal.T if channels_first else signal
        if names and (own := names_of(sample)) not in ((), names):
            signal = signal[:, find_channels(own, names, f"Signal {number} of {name}")]
        signals.append(_trimmed(signal, f"In signal {number} of {name}"))
    if len({signal.shape[1] for signal in signals}) > 1:
        raise ValueError(f"The signals of {name} differ in their number of channels.")
    return signals


def find_channels(own: Names, wanted: Names, whose: str) -> list[int]:
    if sorted(own) != sorted(wanted) or len(set(own)) < len(own):
        raise ValueError(
            f"{whose} has the columns {brief(list(own))}, but the channels are "
            f"{brief(list(wanted))}."
        )
    return [own.index(channel) for channel in wanted]


def ends_in_nan(X: np.ndarray, axis: int = 1) -> bool:
    """Whether the last position along the axis is missing in all the channels of some sample."""
    if X.dtype.kind != "f" or not X.size:
        return False
    return bool(np.isnan(X[(slice(None),) * axis + (-1,)]).reshape(len(X), -1).all(axis=1).any())


def _as_array(sample: Any, number: int, name: str) -> np.ndarray:
    if type(sample) is np.ndarray and sample.dtype.char in "fd" and sample.size and sample.ndim < 3:
        return sample  # validation takes longer than a short signal's prediction
    place = f"signal {number} of {name}"
    sample = open_samples(sample, place, takes_maps=True)
    try:
        return check_array(
            sample, dtype=(np.float64, np.float32), ensure_2d=False, ensure_all_finite=False
        )
    except ValueError as error:
        raise ValueError(f"In {place}: {error}") from error


def _trimmed(signal: np.ndarray, place: str) -> np.ndarray:
    if np.isfinite(signal).all():
        return signal
    (steps,) = np.nonzero(~np.isnan(signal).all(axis=1))
    if not len(steps):
        raise ValueError(f"{place}: every value is NaN.")
    signal = signal[: steps[-1] + 1]
    if len(faults := np.argwhere(~np.isfinite(signal))):
        step, channel = faults[0]
        raise ValueError(
            f"{place}: position {step} contains "
            f"{'NaN' if np.isnan(signal[step, channel]) else 'infinity'}. Fill it in. Only the end "
            f"of a signal may be missing, in all its channels."
        )
    return signal
