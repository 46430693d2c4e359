"""Reads a dense table, of numbers alone or of mixed columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from skdnn._data.rows import check_lengths
from skdnn._inputs.columns import Encoder, learn_encoder
from skdnn._inputs.reader import Lesson, Reader
from skdnn._inputs.samples import Reading, check_columns, check_samples
from skdnn._rules import SIZE


@dataclass(frozen=True)
class TableReader(Reader):
    width: int  # after any encoding
    encoder: Encoder | None = None  # None for numbers alone

    @classmethod
    def learn(cls, X: Any, reading: Reading, lesson: Lesson) -> tuple[Reader, Any]:
        categories = reading.categorical_features
        encoder = learn_encoder(X, categories, lesson.targets, lesson.weights, lesson.seed)
        # Numbers in a container of objects need no encoder once they have been opened.
        if encoder is None or encoder.holds_only_numbers:
            X = check_samples(X, reading, None)
            return cls(reading, X.shape[1]), X
        return cls(reading, len(encoder.owners), encoder).learn_more(X, lesson)

    def learn_more(self, X: Any, lesson: Lesson) -> tuple[Reader, Any]:
        if self.encoder is None:
            return self, self.check(X)
        check_lengths(check_columns(X, self.encoder, self.reading), lesson.targets)
        return self, self.for_checked_rows().check(self.encoder.encode_training(X, lesson.weights))

    def check(self, X: Any, name: str = "X") -> Any:
        if self.encoder:
            return self.encoder.encode(check_columns(X, self.encoder, self.reading, name), name)
        return check_samples(X, self.reading, self.given_shape, name)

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

    def to_state(self) -> dict[str, Any]:
        return {"width": self.width, "encoder": self.encoder and self.encoder.to_state()}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], reading: Reading) -> Reader:
        encoder = None if state["encoder"] is None else Encoder.from_state(state["encoder"])
        if encoder and len(encoder.owners) != state["width"]:
            raise ValueError("its encoder does not match its input")
        return cls(reading, SIZE.check("width", state["width"]), encoder)


def encoder_of(reader: Reader) -> Encoder | None:
    return reader.encoder if isinstance(reader, TableReader) else None
