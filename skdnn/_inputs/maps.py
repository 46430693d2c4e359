"""Reads signals and images, and works out which axis of a sample is which."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from math import isqrt, prod
from typing import Any

import numpy as np

from skdnn._inputs.reader import Lesson, Reader
from skdnn._inputs.samples import Reading, check_samples
from skdnn._inputs.signals import Padded, find_time_axis, pad_signals, shapes_in
from skdnn._rules import BOOLEAN, SIZE, check_fields, ruled, sequence
from skdnn._warnings import warn

MAX_USUAL_CHANNELS = 4
SHORTEST_USUAL_SIDE = 16  # of an image that is twice as long one way as the other


@dataclass(frozen=True)
class MapReader(Reader):
    given: tuple[int, ...] = ruled(sequence(SIZE, 1))  # X.shape[1:]
    stored_shape: tuple[int, ...] = ruled(sequence(SIZE, 1, 3))  # with an axis for channels
    channels_first: bool = ruled(BOOLEAN, False)
    any_length: bool = ruled(BOOLEAN, False)  # training had signals of several lengths
    repeats_grey: bool = ruled(BOOLEAN, False)  # one channel is read as three
    pools_globally: bool = False  # whether its network takes signals of any length

    @classmethod
    def learn(cls, X: Any, reading: Reading, lesson: Lesson) -> tuple["MapReader", Any]:
        shapes = shapes_in(X) if reading.conv_dims != 2 else set()
        if (axis := find_time_axis(shapes)) is None:
            X = check_samples(X, reading, None)
            return _read_layout(X.shape[1:], reading), X
        given = max(shapes)
        stored = given if len(given) == 2 else (*given, 1)
        return cls(reading, given, stored, axis == 1, True), pad_signals(X, axis == 1, 1, "X")

    def check(self, X: Any, name: str = "X") -> Any:
        X = self._pad_other_lengths(X, name) if self.pools_globally else X
        return check_samples(X, self.reading, self.given, name)

    def for_network(self, takes_any_length: bool) -> Reader:
        if self.any_length and not takes_any_length:
            raise ValueError(
                "The samples of X differ in shape. Signals of unequal lengths need a network that "
                "pools globally: pass head='gap', or end layers with a GlobalPool."
            )
        return replace(self, pools_globally=takes_any_length)

    def to_state(self) -> dict[str, Any]:
        return {x.name: getattr(self, x.name) for x in fields(self) if x.metadata}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], reading: Reading) -> Reader:
        reader = cls(reading, **check_fields(cls, state))
        if prod(reader.given) != prod(reader.stored_shape):
            raise ValueError("the shapes of its input do not match")
        return reader

    @property
    def given_shape(self) -> tuple[int, ...]:
        return self.given

    @property
    def sample_shape(self) -> tuple[int, ...]:
        """Channels last."""
        shape = self.stored_shape
        shape = (*shape[1:], shape[0]) if self.channels_first else shape
        return (*shape[:-1], 3) if self.repeats_grey else shape

    @property
    def params(self) -> dict[str, Any]:
        """What a CNN's `conv_dims` and `data_format` come to."""
        data_format = "channels_first" if self.channels_first else "channels_last"
        return {"conv_dims": len(self.stored_shape) - 1, "data_format": data_format}

    def arrange(self, X: Any, name: str = "X") -> Any:
        """A view of X whose samples have `sample_shape`."""
        if isinstance(X, Padded):
            return X
        if self.given_shape != self.stored_shape:
            X = X.reshape(len(X), *self.stored_shape)
        X = X.transpose(0, *range(2, X.ndim), 1) if self.channels_first else X
        return np.broadcast_to(X, (*X.shape[:-1], 3)) if self.repeats_grey else X

    def _pad_other_lengths(self, X: Any, name: str) -> Any:
        """X as it is, unless it holds signals of other lengths than the layout's."""
        shapes = shapes_in(X) or ({X.shape[1:]} if self.any_length and hasattr(X, "shape") else ())
        are_signals = {len(shape) for shape in shapes} == {len(self.given_shape)}
        if isinstance(X, Padded) or not are_signals or shapes == {self.given_shape}:
            return X
        length, channels = self.sample_shape
        X = pad_signals(X if shapes_in(X) else np.asarray(X), self.channels_first, length, name)
        if X.shape[2] != channels:
            raise ValueError(f"{name} has {X.shape[2]} channels, but training had {channels}.")
        return X


def _read_layout(given: tuple[int, ...], reading: Reading) -> MapReader:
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
        conv_dims = _count_dimensions(shape, reading)
    if len(shape) - conv_dims not in (0, 1):
        raise ValueError(
            f"conv_dims={conv_dims} does not fit samples of shape {shape}. Give input_shape, or "
            f"change conv_dims."
        )
    if len(shape) == conv_dims:
        return MapReader(reading, given, (*shape, 1))
    if reading.data_format != "auto":
        return MapReader(reading, given, shape, reading.data_format == "channels_first")

    layout = MapReader(
        reading, given, shape, shape[0] <= MAX_USUAL_CHANNELS and shape[-1] > shape[0]
    )
    *sides, channels = layout.sample_shape
    if channels > max(MAX_USUAL_CHANNELS, min(sides)):
        warn(
            f"Samples of shape {shape} are read as having {channels} channels, last. Say which "
            f"axis holds the channels with data_format='channels_first', as for aeon's and "
            f"sktime's (cases, channels, time), or 'channels_last'."
        )
    return layout


def _count_dimensions(shape: tuple[int, ...], reading: Reading) -> int:
    if len(shape) == 1:
        _warn_if_flat_images(shape[0])
    if len(shape) != 2:
        return min(len(shape), 2)
    if reading.data_format == "channels_first":  # a grey image has no axis of channels
        return 1
    shorter, longer = sorted(shape)
    if shorter <= MAX_USUAL_CHANNELS and longer >= 16:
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
