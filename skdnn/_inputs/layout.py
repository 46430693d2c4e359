"""Works out which axis of a sample is which."""

from dataclasses import replace
from math import isqrt, prod

import numpy as np

from skdnn._inputs.recordings import ends_in_nan
from skdnn._inputs.samples import Reading
from skdnn._warnings import warn

MOST_USUAL_CHANNELS = 4
SHORTEST_USUAL_SIDE = 16  # of an image that is twice as long one way as the other


def find_layout(X: np.ndarray, reading: Reading) -> tuple[tuple[int, ...], bool]:
    """A sample's shape with an axis for its channels, and whether that axis is the first."""
    given = X.shape[1:]
    shape = reading.input_shape or given
    if prod(shape) != prod(given):
        raise ValueError(
            f"input_shape={shape} holds {prod(shape):,} values, but a sample of X, of shape "
            f"{given}, holds {prod(given):,}."
        )
    if not prod(shape) > 0 or len(shape) > 3:
        raise ValueError(
            f"A sample must be a signal or an image, with one to three axes and some values; X has "
            f"samples of shape {given}."
        )
    is_padded = shape == given and len(shape) < 3 and ends_in_nan(X, 1 + int(np.argmax(shape)))
    if is_padded and reading.conv_dims == "auto":
        reading = replace(reading, conv_dims=1)
    if isinstance(conv_dims := reading.conv_dims, str):
        conv_dims = _count_dimensions(shape, reading, X.dtype.char in "B?")
    if len(shape) - conv_dims not in (0, 1):
        raise ValueError(
            f"conv_dims={conv_dims} does not fit samples of shape {shape}. Give input_shape, or "
            f"change conv_dims."
        )
    if len(shape) == conv_dims:
        return (*shape, 1), False
    if reading.data_format != "auto":
        return shape, reading.data_format == "channels_first"
    if conv_dims == 1 and (is_padded or _is_narrow(shape)):
        return shape, shape[0] < shape[1]
    if shape[0] <= MOST_USUAL_CHANNELS and shape[-1] > shape[0]:
        return shape, True
    if shape[-1] > max(MOST_USUAL_CHANNELS, min(shape[:-1])):
        warn(
            f"Samples of shape {shape} are read as having {shape[-1]} channels, last. Say which "
            f"axis holds the channels with data_format='channels_first', as for aeon's and "
            f"sktime's (cases, channels, time), or 'channels_last'."
        )
    return shape, False


def _is_narrow(shape: tuple[int, ...]) -> bool:
    return min(shape) < SHORTEST_USUAL_SIDE <= max(shape) and max(shape) >= 2 * min(shape)


def _count_dimensions(shape: tuple[int, ...], reading: Reading, holds_bytes: bool) -> int:
    if len(shape) == 1:
        _warn_if_flat_images(shape[0])
    if len(shape) != 2:
        return min(len(shape), 2)
    if reading.data_format == "channels_first":  # a grey image has no axis of channels
        return 1
    shorter, longer = sorted(shape)
    if _is_narrow(shape) and (shorter <= MOST_USUAL_CHANNELS or not holds_bytes):
        return 1
    if longer >= shorter * (2 if shorter < SHORTEST_USUAL_SIDE else 4):
        warn(
            f"Samples of shape {shape} are read as grey images. If they are signals with channels, "
            f"pass conv_dims=1, with data_format='channels_first' for aeon's and sktime's (cases, "
            f"channels, time); conv_dims=2 silences this warning."
        )
    return 2


def _warn_if_flat_images(length: int) -> None:
    for channels in (1, 3):
        side = isqrt(length // channels)
        if side >= 8 and side * side * channels == length:
            warn(
                f"Rows of {length} values are read as signals. If they are flat images, pass "
                f"input_shape={(side, side, channels)}; conv_dims=1 silences this warning."
            )
