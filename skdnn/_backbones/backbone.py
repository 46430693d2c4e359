"""What every family of pretrained networks offers, and how it takes its weights."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from skdnn._data.arrays import copy_checked
from skdnn._graph.shapes import Pair

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Backbone(ABC):
    """Its `config` and `arrays` are plain, and would make it again. Making it checks both."""

    title: ClassVar[str]
    n_features: int

    def __init__(self, config: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        self.config = self.read_config(config)
        self.arrays: dict[str, np.ndarray] = {}
        self._take_weights(arrays)
        # To leave out a part that we do not know would give wrong features with no warning.
        if unknown := [x for x in arrays if x not in self.arrays and not self._is_spare(x)]:
            raise ValueError(f"{min(unknown)} belongs to no layer that skdnn builds.")

    @staticmethod
    @abstractmethod
    def read_config(config: Mapping[str, Any]) -> dict[str, Any]:
        """The entries that matter. It refuses any that asks for what is not built."""

    def usable_size(self, size: Pair) -> Pair:
        """The nearest height and width that it takes."""
        return size

    @abstractmethod
    def features(self, pictures: np.ndarray, n_threads: int | None) -> np.ndarray:
        """A float32 row for each RGB picture of bytes, or a `NonFiniteError`."""

    @abstractmethod
    def _take_weights(self, arrays: Mapping[str, Any]) -> None: ...

    @abstractmethod
    def _is_spare(self, name: str) -> bool:
        """Whether an array may be left unused, as those of an old head are."""

    def _take(self, arrays: Mapping[str, Any], name: str, *shape: int | None) -> np.ndarray:
        """Keep a float32 copy of the named array. None in its shape stands for any length."""
        if name not in arrays:
            raise ValueError(f"{name} is missing.")
        if isinstance(given := arrays[name], str):
            raise ValueError(f"{name} has the type {given}, and not floats of 16, 32 or 64 bits.")
        found = np.shape(given)
        fits = len(found) == len(shape) and all(
            length and wanted in (None, length) for wanted, length in zip(shape, found, strict=True)
        )
        if not fits:
            raise ValueError(f"{name} has the shape {found}, not {shape}.".replace("None", "any"))
        self.arrays[name] = np.empty(found, np.float32)
        copy_checked(self.arrays[name], given, name)
        return self.arrays[name]
