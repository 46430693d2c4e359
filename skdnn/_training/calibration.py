"""Temperature scaling (Guo et al. 2017): the factor on the logits that suits validation rows.

A network often ranks rows better and better while it grows too sure of them. Judged at its best
factor, it is not stopped for a fault that one number cures.
"""

from collections.abc import Sequence

import numpy as np

from skdnn._graph.graph import OUTPUT
from skdnn._plan.model import Model
from skdnn._plan.training import LossMeter

TRIAL_FACTORS = 2 ** (0.4 - 0.3 * np.arange(8))
FINAL_FACTORS = 2 ** (0.4 - 0.1 * np.arange(22))


def calibrate(model: Model, meters: Sequence[LossMeter]) -> None:
    """One factor serves all the networks, since a single fold is too small to choose it."""
    losses = np.mean([meter.measure(FINAL_FACTORS) for meter in meters], axis=0)
    for network in model.networks():
        for array in network.arrays_by_node()[OUTPUT]:
            array *= np.float32(FINAL_FACTORS[losses.argmin()])
