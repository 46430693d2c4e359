"""A game between columns, in which an absent one takes its value from a background row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skdnn.inspection._mixing import Mixer, Mixtures

SLAB_VALUES = 2**21


@dataclass(frozen=True)
class Game:
    mixer: Mixer  # of the explained rows, and then the background's
    n_rows: int  # that are explained
    ends: np.ndarray  # the outputs for each of the mixer's rows
    evaluate: Callable[[Mixtures], np.ndarray]
    values_per_row: int  # that an evaluation holds in memory

    @property
    def background(self) -> np.ndarray:
        return np.arange(self.n_rows, len(self.ends))

    @property
    def base_value(self) -> np.ndarray:
        return self.ends[self.n_rows :].mean(axis=0)

    def outputs(self, mixtures: Mixtures) -> np.ndarray:
        outputs = np.empty((len(mixtures.steps), self.ends.shape[1]))
        size = max(1, SLAB_VALUES // self.values_per_row)
        for start in range(0, len(outputs), size):
            rows = slice(start, start + size)
            outputs[rows] = self.evaluate(mixtures.part(rows))
        return outputs
