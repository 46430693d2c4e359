"""Reads a dense table, of numbers alone or of mixed columns."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skdnn._data.rows import check_lengths
from skdnn._inputs.bounds import Bounds, tightened
from skdnn._inputs.columns import Encoder
from skdnn._inputs.columns.cross_fitting import Teaching, teach, teach_again
from skdnn._inputs.columns.format_2 import OldEncoder
from skdnn._inputs.columns.kinds.base import require_array
from skdnn._inputs.columns.learning import Wishes, grow_encoder, learn_encoder, may_need_encoder
from skdnn._inputs.columns.tables import as_frame_or_array, is_all_text, labels_of, open_table
from skdnn._inputs.directions import find_directions
from skdnn._inputs.infinity import LARGEST, learn_extremes, replace_infinity
from skdnn._inputs.reader import Lesson, Reader
from skdnn._inputs.samples import NaNError, Reading, check_columns, check_samples
from skdnn._rules import SIZE

_shown: ContextVar[list[np.ndarray]] = ContextVar("shown")


@dataclass(frozen=True)
class TableReader(Reader):
    width: int  # after any encoding
    encoder: Encoder | None = None  # None for numbers alone
    extremes: np.ndarray | None = None  # None refuses infinity

    @classmethod
    def learn(cls, X: Any, reading: Reading, lesson: Lesson) -> tuple[Reader, Any]:
        encoder, wishes, labels = None, _wishes(X, reading, lesson), labels_of(X)
        if may_need_encoder(X, wishes):
            check_lengths(data := as_frame_or_array(X), lesson.targets)
            table = open_table(data)
            directions = find_directions(reading.monotonic_cst, table.labels)
            wishes = wishes._replace(directions=directions)
            is_whole = len(lesson.rows) == table.n_rows
            encoder = learn_encoder(table if is_whole else open_table(data, lesson.rows), wishes)
            encoder, X = teach(encoder, table, _teaching(lesson))
            _refuse_gaps(X, encoder, reading, data, "X")
        X = check_samples(X, reading, None)
        # Numbers in a container of objects need no encoder once they have been opened.
        reader = cls(reading, X.shape[1], encoder if encoder and not encoder.is_needless else None)
        directions = find_directions(reading.monotonic_cst, labels or range(*reader.given_shape))
        reader = replace(reader, directions=directions)
        if reading.imputes and isinstance(X, np.ndarray):
            check_lengths(X, lesson.targets)
            extremes, X = learn_extremes(X, lesson.rows, reader.signs)
            reader = replace(reader, extremes=extremes)
        return reader, reader._show(X)

    def learn_more(self, X: Any, lesson: Lesson) -> tuple[Reader, Any]:
        if (encoder := self.encoder) is None:
            return self, self.check(X)
        data = as_frame_or_array(check_columns(X, encoder, self.reading))
        table, teaching = encoder.open(data), _teaching(lesson)
        check_lengths(data, lesson.targets)
        if isinstance(encoder, OldEncoder):
            matrix = encoder.encode_training(table, teaching.weights)
        else:
            if encoder.has_room and len(lesson.rows):
                wishes = _wishes(X, self.reading, lesson)._replace(directions=self.directions)
                encoder = grow_encoder(encoder, open_table(data, lesson.rows), wishes)
            matrix = teach_again(encoder, table, teaching)
        _refuse_gaps(matrix, encoder, self.reading, data, "X")
        matrix = self.without_infinity(check_samples(matrix, self.reading, None))
        return replace(self, encoder=encoder), self._show(matrix)

    def _show(self, X: Any) -> Any:
        if self.encoder:
            _shown.get([]).append(X)
        return X

    def check(self, X: Any, name: str = "X") -> Any:
        if not self.encoder:
            return self.without_infinity(check_samples(X, self.reading, self.given_shape, name))
        matrix = self.encoder.encode(check_columns(X, self.encoder, self.reading, name), name)
        _refuse_gaps(matrix, self.encoder, self.reading, X, name)
        return self.without_infinity(matrix)

    def without_infinity(self, X: Any) -> Any:
        return replace_infinity(X, self.extremes)

    def within_infinity(self, bounds: Bounds | None) -> Bounds | None:
        if self.extremes is None or (signs := self.signs) is None:
            return bounds
        (columns,) = np.nonzero(signs * (abs(self.extremes) < LARGEST).any(axis=0))
        return tightened(bounds, columns, self.extremes[:, columns]) if len(columns) else bounds

    def for_checked_rows(self) -> Reader:
        return TableReader(self.reading, self.width)

    def needs_no_check(self, X: Any) -> bool:
        return self.encoder is None and super().needs_no_check(X)

    @property
    def given_shape(self) -> tuple[int, ...]:
        return (self.encoder.n_columns if self.encoder else self.width,)

    @property
    def sample_shape(self) -> tuple[int, ...]:
        return (self.width,)

    @property
    def owners(self) -> np.ndarray:
        return self.encoder.owners if self.encoder else super().owners

    @property
    def is_one_hot(self) -> np.ndarray | None:
        return self.encoder.is_one_hot if self.encoder else None

    @property
    def params(self) -> dict[str, Any]:
        return {"text_features": (self.encoder and self.encoder.text_columns) or None}

    def to_state(self) -> dict[str, Any]:
        encoder = self.encoder and self.encoder.to_state()
        return {"width": self.width, "encoder": encoder, "extremes": self.extremes}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], reading: Reading) -> Reader:
        width, encoder, extremes = SIZE.check("width", state["width"]), None, None
        if (saved := state["encoder"]) is not None:
            encoder = (OldEncoder if "encodings" in saved else Encoder).from_state(saved)
        if encoder and len(encoder.owners) != width:
            raise ValueError("its encoder does not match its input")
        if state["extremes"] is not None:
            require_array(extremes := np.array(state["extremes"]), "f", 2, width)
        return cls(reading, width, encoder, extremes)


def encoder_of(reader: Reader) -> Encoder | None:
    return reader.encoder if isinstance(reader, TableReader) else None


@contextmanager
def encoded_for_training() -> Iterator[list[np.ndarray]]:
    """Collects the matrix that each fit within it makes of mixed columns."""
    token = _shown.set([])
    try:
        yield _shown.get()
    finally:
        _shown.reset(token)


def _refuse_gaps(matrix: np.ndarray, encoder: Encoder, reading: Reading, X: Any, name: str) -> None:
    """The engine would notice them too, but could name only the encoded column."""
    if not reading.imputes and (is_gap := np.isnan(matrix)).any():
        row, place = divmod(int(is_gap.argmax()), matrix.shape[1])
        raise NaNError(name, int(encoder.owners[place]), row).naming(labels_of(X))


def _wishes(X: Any, reading: Reading, lesson: Lesson) -> Wishes:
    listings = reading.categorical_features, reading.text_features
    return Wishes(*listings, lesson.is_stream, reading.warm_start, is_all_text(X))


def _teaching(lesson: Lesson) -> Teaching:
    weights = np.ones(lesson.targets.shape[0]) if lesson.weights is None else lesson.weights
    return Teaching(lesson.targets, weights, lesson.seed, lesson.is_stream, lesson.plan_folds)
