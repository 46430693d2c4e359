"""Reads signals and images."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from math import prod
from typing import Any

import numpy as np

from skdnn._data.rows import check_lengths
from skdnn._inputs import recordings
from skdnn._inputs.layout import MOST_USUAL_CHANNELS, find_layout
from skdnn._inputs.pixels import PIXELS, Pixels, check_pixels, learn_pixels
from skdnn._inputs.reader import Lesson, Reader
from skdnn._inputs.recordings import Names, ends_in_nan, open_signals
from skdnn._inputs.samples import Reading, check_samples
from skdnn._inputs.signals import Padded, find_usual_length, without_idle
from skdnn._rules import BOOLEAN, NONE, SIZE, TEXT, check_fields, ruled, sequence


@dataclass(frozen=True)
class MapReader(Reader):
    given: tuple[int, ...] = ruled(sequence(SIZE, 1))  # X.shape[1:], or the longest signal's shape
    stored_shape: tuple[int, ...] = ruled(sequence(SIZE, 1, 3))  # with an axis for channels
    channels_first: bool = ruled(BOOLEAN, False)
    any_length: bool = ruled(BOOLEAN, False)  # training had signals of several lengths
    repeats_grey: bool = ruled(BOOLEAN, False)  # one channel is read as three
    # The length that the network is made for. None for images, and in a model of format 2.
    usual_length: int | None = ruled(NONE | SIZE, None)
    channel_names: Names = ruled(sequence(TEXT, 0), ())
    pixels: Pixels | None = ruled(NONE | PIXELS, None)
    pools_globally: bool = False  # whether its network takes signals of any length

    @classmethod
    def learn(cls, X: Any, reading: Reading, lesson: Lesson) -> tuple["MapReader", Any]:
        if listed := _open_listed(X, reading):
            signals, n_axes, channels_first, names = listed
            check_lengths(signals, lesson.targets)
            stored = max(signals[row].shape for row in lesson.rows)[:: -1 if channels_first else 1]
            reader = cls(reading, stored[:n_axes], stored, channels_first, channel_names=names)
            return reader._learn_lengths(signals, lesson)
        X = check_samples(X, reading, None)
        reader = cls(reading, X.shape[1:], *find_layout(X, reading))
        check_lengths(X, lesson.targets)
        if not reader.reads_signals:
            return replace(reader, pixels=learn_pixels(X, lesson.rows)), X
        if ends_in_nan(rows := reader.arrange(X)):
            return reader._learn_lengths(open_signals(rows, False, (), "X"), lesson)
        return replace(reader, usual_length=reader.given_length), X

    def _learn_lengths(self, signals: list[np.ndarray], lesson: Lesson) -> tuple["MapReader", Any]:
        signals = without_idle(signals, lesson.weights)
        lengths = np.array([len(signal) for signal in signals])
        usual = find_usual_length(lengths, lesson.weights)
        reader = replace(self, usual_length=usual, any_length=bool((lengths != usual).any()))
        return reader, Padded.of(signals, usual)

    def learn_more(self, X: Any, lesson: Lesson) -> tuple[Reader, Any]:
        if not isinstance(X := self.check(X), Padded):
            return self, X
        check_lengths(X, lesson.targets)
        return self, Padded.of(without_idle(X.signals, lesson.weights), self.sample_shape[0])

    def check(self, X: Any, name: str = "X") -> Any:
        if isinstance(X, Padded):
            return X
        if not self.reads_signals:
            return check_samples(X, self.reading, self.given, name)
        if not (signals := self._open_other_than_given(X, name)):
            X = check_samples(X, self.reading, self.given, name)
            if self._are_ready(rows := self.arrange(X)):
                return X
            signals = open_signals(rows, False, (), name)
        length, channels = self.sample_shape
        if (found := signals[0].shape[1]) != channels:
            raise ValueError(f"{name} has {found} channels, but training had {channels}.")
        if not self.pools_globally and (others := set(map(len, signals)) - {length}):
            raise ValueError(
                f"{name} has a signal of length {min(others)}, but the network takes only "
                f"{length}. With head='gap' it would take any."
            )
        return Padded.of(signals, length)

    def _open_other_than_given(self, X: Any, name: str) -> list[np.ndarray]:
        """The signals in X, unless it should be an array of the shape that training had."""
        if recordings.is_nested(X):
            signals, own = recordings.unnest(X, name), recordings.names_of(X)
            if self.channel_names and own not in ((), self.channel_names):
                order = recordings.find_channels(own, self.channel_names, name)
                signals = [signal[:, order] for signal in signals]
            return open_signals(signals, False, (), name)
        samples = recordings.samples_in(X)
        shapes = recordings.shapes_of(samples, name)
        if self.channel_names and any(map(recordings.names_of, samples)):
            return open_signals(samples, False, self.channel_names, name)
        if not samples and self.any_length and len(getattr(X, "shape", ())) > 1:
            shapes = {X.shape[1:]}
        are_signals = {len(shape) for shape in shapes} == {len(self.given)}
        is_flexible = self.pools_globally or self.sample_shape[0] != self.given_length
        if not (are_signals and is_flexible) or shapes == {self.given}:
            return []
        rows = samples or check_samples(X, self.reading, None, name)
        self._refuse_time_steps(shapes, rows, name)
        return open_signals(rows, self.channels_first, (), name)

    def _refuse_time_steps(self, shapes: set[tuple[int, ...]], rows: Any, name: str) -> None:
        """Many rows of a few values are one signal, or a table with a row for each time step."""
        if len(shapes) > 1 or len(shape := min(shapes)) > 1:
            return
        if shape[0] <= min(MOST_USUAL_CHANNELS, len(rows) - 1, self.sample_shape[0] // 4):
            raise ValueError(
                f"{name} has {len(rows):,} rows of {shape[0]} value(s), but training's signals "
                f"were about {self.sample_shape[0]:,} long. If a row is a time step, pass a list "
                f"with an array for each signal, such as [{name}.ravel()] for a single one."
            )

    def _are_ready(self, rows: np.ndarray) -> bool:
        """Whether these arranged signals all have the network's length."""
        return rows.shape[1] == self.sample_shape[0] and not (
            self.pools_globally and ends_in_nan(rows)
        )

    def needs_no_check(self, X: Any) -> bool:
        is_array = super().needs_no_check(X) and type(X) is np.ndarray
        return is_array and (not self.reads_signals or self._are_ready(self.arrange(X)))

    def check_scale(self, X: Any, name: str) -> None:
        if self.pixels:
            check_pixels(X, self.pixels, name)

    def for_network(self, takes_any_length: bool) -> Reader:
        if self.any_length and not takes_any_length:
            raise ValueError(
                "The samples of X differ in shape. Signals of unequal lengths need a network that "
                "pools globally: pass head='gap', or end layers with a GlobalPool."
            )
        return replace(self, pools_globally=takes_any_length)

    def to_state(self) -> dict[str, Any]:
        state = {x.name: getattr(self, x.name) for x in fields(self) if x.metadata}
        return state | {"pixels": self.pixels and tuple(self.pixels)}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], reading: Reading) -> Reader:
        reader = cls(reading, **check_fields(cls, state))
        if prod(reader.given) != prod(reader.stored_shape):
            raise ValueError("the shapes of its input do not match")
        if len(reader.channel_names) not in (0, reader.sample_shape[-1]):
            raise ValueError("the names of its channels do not match its input")
        return reader

    @property
    def reads_signals(self) -> bool:
        return len(self.stored_shape) == 2

    @property
    def given_shape(self) -> tuple[int, ...]:
        return self.given

    @property
    def given_length(self) -> int:
        return self.stored_shape[self.channels_first]

    @property
    def sample_shape(self) -> tuple[int, ...]:
        """Channels last."""
        shape = self.stored_shape
        *sides, channels = (*shape[1:], shape[0]) if self.channels_first else shape
        return (self.usual_length or sides[0], *sides[1:], 3 if self.repeats_grey else channels)

    @property
    def params(self) -> dict[str, Any]:
        """What a CNN's `conv_dims` and `data_format` come to."""
        data_format = "channels_first" if self.channels_first else "channels_last"
        return {"conv_dims": len(self.stored_shape) - 1, "data_format": data_format}

    def arrange(self, X: Any, name: str = "X") -> Any:
        """A view of X with its channels last."""
        if isinstance(X, Padded):
            is_even = not self.any_length and (X.lengths == self.sample_shape[0]).all()
            return np.asarray(X) if is_even else X
        if self.given_shape != self.stored_shape:
            X = X.reshape(len(X), *self.stored_shape)
        X = X.transpose(0, *range(2, X.ndim), 1) if self.channels_first else X
        return np.broadcast_to(X, (*X.shape[:-1], 3)) if self.repeats_grey else X


def _open_listed(X: Any, reading: Reading) -> tuple[list[np.ndarray], int, bool, Names] | None:
    """The signals, their number of axes, whether channels came first, and the channels' names.

    None unless the container shows that they are signals, and which axis is time.
    """
    samples = recordings.samples_in(X)
    shapes = recordings.shapes_of(samples, "X")
    if reading.conv_dims == 2:
        return None
    if recordings.is_nested(X):
        signals = open_signals(recordings.unnest(X, "X"), False, (), "X")
        return signals, 2, True, recordings.names_of(X)
    if recordings.are_recordings(samples) and reading.data_format != "channels_first":
        names = recordings.names_of(samples[0])
        return open_signals(samples, False, names, "X"), 2, False, names
    if (axis := recordings.find_time_axis(shapes)) is None:
        return None
    return open_signals(samples, axis == 1, (), "X"), len(min(shapes)), axis == 1, ()
