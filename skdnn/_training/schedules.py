"""Step sizes, as multiples of `learning_rate_init`."""

import numpy as np

NEED_HORIZON = ("linear", "cosine", "one_cycle")
WARM_UP_SHARES = {"linear": 0.1, "one_cycle": 0.25}  # of the steps
WARM_UP_START = 0.04
AVERAGING_GAP = 4  # steps


def peak_epoch(schedule: str, n_epochs: int) -> float:
    return WARM_UP_SHARES.get(schedule, 0) * n_epochs


def rate_multiples(
    schedule: str, epoch: int, n_epochs: int, n_steps: int, rows_seen: int, power_t: float
) -> np.ndarray:
    """For each of the `n_steps` steps of one epoch, counted from zero in this call."""
    if schedule == "invscaling":
        return np.full(n_steps, (rows_seen + 1.0) ** -power_t)
    if schedule not in NEED_HORIZON:
        return np.ones(n_steps)
    progress = (epoch + np.arange(n_steps) / n_steps) / n_epochs
    if schedule == "cosine":
        return _cosine_fall(progress)
    peak = WARM_UP_SHARES[schedule]
    rise = WARM_UP_START + (1 - WARM_UP_START) * progress / peak
    past = (progress - peak) / (1 - peak)
    return np.where(past < 0, rise, 1 - past if schedule == "linear" else _cosine_fall(past))


def _cosine_fall(progress: np.ndarray) -> np.ndarray:
    return (1 + np.cos(np.pi * progress)) / 2


def average_shares(epoch: int, n_epochs: int, n_steps: int) -> np.ndarray:
    """How far the weights' average moves towards them after each step of an epoch.

    It forgets its start fast, and then covers about the last twentieth of the call's steps.
    """
    steps = epoch * n_steps + np.arange(n_steps)
    shares = np.clip(16 / (steps + 13), min(1, 80 / (n_epochs * n_steps)), 1)
    is_due = (n_epochs * n_steps - 1 - steps) % AVERAGING_GAP == 0
    return shares * (is_due | (shares == 1))
