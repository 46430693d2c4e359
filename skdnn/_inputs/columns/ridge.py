"""Many ridge regressions on one sparse matrix, for the price of about one."""

import numpy as np
from scipy import sparse

PENALTIES = np.array([0.3, 1, 3, 10, 30, 100], np.float32)
MOST_STEPS = 40
TOLERANCE = 0.02  # of the targets' norm, for the least penalty


def solve_ridges(
    X: sparse.csr_matrix, targets: np.ndarray, weights: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    """(penalties, rows, problems) of dual coefficients. The slopes are `variances` × Xᵀ × these.

    Each column of the three arrays is a problem, and `variances` divide the slopes' penalties.
    This is conjugate gradients with several shifts: the residuals of all the penalties are
    multiples of the least one's, so only that needs products with X.
    """
    roots = np.sqrt(weights, dtype=np.float32)
    residual = roots * targets.astype(np.float32)
    shifts = (PENALTIES - PENALTIES[0])[:, None].astype(np.float64)
    directions = np.repeat(residual[None], len(PENALTIES), axis=0)
    solutions = np.zeros_like(directions)
    square = first_square = _dot(residual, residual)
    ratios = changes = np.ones((len(PENALTIES), targets.shape[1]))
    step, turn = np.ones_like(square), np.zeros_like(square)
    for _ in range(MOST_STEPS):
        if not (is_open := square > TOLERANCE**2 * first_square).any():
            break
        image = (
            roots * (X @ (variances * (X.T @ (roots * directions[0]))))
            + PENALTIES[0] * directions[0]
        )
        last_step, step = step, _divide(square, _dot(directions[0], image), is_open)
        changes = 1 / (1 + shifts * step + _divide(step * turn, last_step, is_open) * (1 - changes))
        ratios = ratios * changes
        residual -= step.astype(np.float32) * image
        last_square, square = square, _dot(residual, residual)
        turn = _divide(square, last_square, is_open)
        factors = np.array(
            [step * changes, turn * changes**2, ratios * (ratios > 1e-12)], np.float32
        )
        for solution, direction, (along, kept, fresh) in zip(
            solutions, directions, factors.swapaxes(0, 1), strict=True
        ):
            solution += along * direction
            direction *= kept * (fresh > 0)
            direction += fresh * residual
    solutions *= roots
    return solutions


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", a, b, dtype=np.float64)  # BLAS would depend on threads


def _divide(a: np.ndarray, b: np.ndarray, where: np.ndarray) -> np.ndarray:
    return np.divide(a, b, out=np.zeros_like(a), where=where)
