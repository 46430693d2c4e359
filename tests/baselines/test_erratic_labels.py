import numpy as np
import pytest
from sklearn.metrics import log_loss

from skdnn import CNNClassifier


def fit_and_compare(seed, is_erratic):
    """The model, and how far its log loss on new signals is above a constant's."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(700, 16)), rng.integers(3, size=700)
    X += 0 if is_erratic else 2 * y[:, None]
    model = CNNClassifier(random_state=0).fit(X[:200], y[:200])
    return model, log_loss(y[200:], model.predict_proba(X[200:])) - np.log(3)


@pytest.mark.parametrize("is_erratic", [False, True])
def test_signals_hold_rows_out_only_if_neighbours_seldom_share_a_class(is_erratic):
    resolved = fit_and_compare(0, is_erratic)[0].resolved_params_
    assert resolved["early_stopping"] == is_erratic
    assert resolved["n_networks"] == (2 if is_erratic else 1)


def test_random_labels_are_not_learnt():
    # Folds of 30 rows make one draw's gap vary from nothing to 0.1.
    gaps = [fit_and_compare(seed, is_erratic=True)[1] for seed in range(8)]
    assert np.mean(gaps) < 0.05
    assert max(gaps) < 0.15
