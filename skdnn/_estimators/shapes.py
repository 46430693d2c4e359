"""How one sample of X is read: as a row of a table, a signal or an image."""

import warnings
from dataclasses import dataclass
from math import isqrt, prod
from typing import Any

from skdnn._estimators.parameters import Settings

MAX_USUAL_CHANNELS = 4


@dataclass(frozen=True)
class Layout:
    given_shape: tuple[int, ...]  # X.shape[1:]
    stored_shape: tuple[int, ...]  # the same values, with an axis for channels
    channels_first: bool = False

    @property
    def sample_shape(self) -> tuple[int, ...]:
        """Channels last."""
        shape = self.stored_shape
        return (*shape[1:], shape[0]) if self.channels_first else shape

    def arrange(self, X: Any) -> Any:
        """A view of X whose samples have `sample_shape`."""
        if self.given_shape != self.stored_shape:
            X = X.reshape(len(X), *self.stored_shape)
        return X.transpose(0, *range(2, X.ndim), 1) if self.channels_first else X


def read_layout(given: tuple[int, ...], settings: Settings) -> Layout:
    """Also settles a CNN's `conv_dims` and `data_format`."""
    if not settings.is_convolutional:
        return Layout(given, given)
    shape = settings.input_shape or given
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
    if settings.conv_dims == "auto":
        _warn_if_misread(shape)
        settings.conv_dims = min(len(shape), 2)
    if len(shape) - settings.conv_dims not in (0, 1):
        raise ValueError(
            f"conv_dims={settings.conv_dims} does not fit samples of shape {shape}. Give "
            f"input_shape, or change conv_dims."
        )

    has_channels = len(shape) > settings.conv_dims
    guesses_format = settings.data_format == "auto"
    if guesses_format:
        first = has_channels and shape[0] <= MAX_USUAL_CHANNELS and shape[-1] > shape[0]
        settings.data_format = "channels_first" if first else "channels_last"
    if not has_channels:
        return Layout(given, (*shape, 1))
    layout = Layout(given, shape, settings.data_format == "channels_first")
    *sides, channels = layout.sample_shape
    if guesses_format and channels > max(MAX_USUAL_CHANNELS, min(sides)):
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
