"""Muon's step in plain float64 NumPy."""

import numpy as np

# Those of skdnn/_engine/whitener.pyx, which Python cannot import.
OBSERVATION_GAP = 8
INVERSION_GAP = 100
EARLY_INVERSIONS = (4, 24)
ITERATIONS = 9
MEMORY = 0.85
DAMPING = 1e-3
STEP_SIZE = 0.2


def inverse_root(covariance):
    """Newton and Schulz's iteration, on the eigenvalues. It stops short for the smallest."""
    values, vectors = np.linalg.eigh(covariance / np.linalg.norm(covariance))
    roots = np.ones_like(values)
    for _ in range(ITERATIONS):
        roots *= 1.5 - 0.5 * (values + DAMPING) * roots**2
    return vectors * roots @ vectors.T


class Muon:
    """For one array of the estimator `p`."""

    def __init__(self, p):
        self.p, self.steps, self.velocity, self.covariance = p, 0, 0, 0

    def direction(self, gradient, is_lowest, is_highest):
        """The masks mark the weights that are on a bound."""
        self.velocity = x = self.p.momentum * self.velocity + gradient
        if self.p.nesterovs_momentum:
            x = self.p.momentum * x + gradient
        x = np.where((x > 0) & is_lowest | (x < 0) & is_highest, 0, x).reshape(-1, x.shape[-1])
        is_tall = len(x) >= x.shape[1]
        x = x if is_tall else x.T
        if self.steps < OBSERVATION_GAP or self.steps % OBSERVATION_GAP == 0:
            self.covariance = MEMORY * self.covariance + x.T @ x
        if self.steps in EARLY_INVERSIONS or (self.steps and self.steps % INVERSION_GAP == 0):
            self.root = inverse_root(self.covariance)
        self.steps += 1
        x = x @ self.root if self.steps > EARLY_INVERSIONS[0] else x.copy()
        x *= STEP_SIZE / np.sqrt(np.mean(x**2))
        return (x if is_tall else x.T).reshape(gradient.shape)
