"""How one sample of X is read: as a row of a table, a signal or an image."""

import warnings
from dataclasses import dataclass
from math import isqrt, prod
from typing import Any

from skdnn._data.samples import Reading
from skdnn._rules import BOOLEAN, SIZE, ruled, sequence

MAX_USUAL_CHANNELS = 4


@dataclass(frozen=True)
class Layout:
    given_shape: tuple[int, ...] = ruled(sequence(SIZE, 1))  # X.shape[1:]
    stored_shape: tuple[int, ...] = ruled(sequence(SIZE, 1, 3))  # with an axis for channels
    channels_first: bool = ruled(BOOLEAN, False)

    @property
    def sample_shape(self) -> tuple[int, ...]:
        """Channels last."""
        shape = self.stored_shape
        return (*shape[1:], shape[0]) if self.channels_first else shape

    @property
    def params(self) -> dict[str, Any]:
        """What a CNN's `conv_dims` and `data_format` come to."""
        data_format = "channels_first" if self.channels_first else "channels_last"
        return {"conv_dims": len(self.stored_shape) - 1, "data_format": data_format}

    def arrange(self, X: Any) -> Any:
        """A view of X whose samples have `sample_shape`."""
        if self.given_shape != self.stored_shape:
            X = X.reshape(len(X), *self.stored_shape)
        return X.transpose(0, *range(2, X.ndim), 1) if self.channels_first else X


def read_layout(given: tuple[int, ...], reading: Reading) -> Layout:
    if not reading.takes_maps:
        return Layout(given, given)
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
    if isinstance(conv_dims := reading.conv_dims, str):
        _warn_if_misread(shape)
        conv_dims = min(len(shape), 2)
    if len(shape) - conv_dims not in (0, 1):
        raise ValueError(
            f"conv_dims={conv_dims} does not fit samples of shape {shape}. Give input_shape, or "
            f"change conv_dims."
        )
    if len(shape) == conv_dims:
        return Layout(given, (*shape, 1))
    if reading.data_format != "auto":
        return Layout(given, shape, reading.data_format == "channels_first")

    layout = Layout(given, shape, shape[0] <= MAX_USUAL_CHANNELS and shape[-1] > shape[0])
    *sides, channels = layout.sample_shape
    if channels > max(MAX_USUAL_CHANNELS, min(sides)):
        _warn(
            f"Samples of shape {shape} are read as having {channels} channels, last. Say which "
            f"axis holds the channels with data_format='channels_first' or 'channels_last'."
        )
    return layout


def _warn_if_misread(shape: tuple[int, ...]) -> None:
    if len(shape) == 2 and max(shape) >= 4 * min(shape):
        _warn(
            f"Samples of shape {shape} are read as grey images. If they are signals with channels, "
            f"pass conv_dims=1; conv_dims=2 silences this warning."
        )
    for channels in (1, 3) if len(shape) == 1 else ():
        side = isqrt(shape[0] // channels)
        if side >= 8 and side * side * channels == shape[0]:
            _warn(
                f"Rows of {shape[0]} values are read as signals. If they are flat images, pass "
                f"input_shape={(side, side, channels)}; conv_dims=1 silences this warning."
            )


def _warn(message: str) -> None:
    warnings.warn(message, UserWarning, stacklevel=2)
