import numpy as np
import pytest
from sklearn.metrics import log_loss

from skdnn import CNNClassifier


@pytest.mark.parametrize("is_erratic", [False, True])
def test_signals_hold_rows_out_only_if_neighbours_seldom_share_a_class(is_erratic):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(700, 16)), rng.integers(3, size=700)
    X += 0 if is_erratic else 2 * y[:, None]
    model = CNNClassifier(random_state=0).fit(X[:200], y[:200])
    assert model.resolved_params_["early_stopping"] == is_erratic
    assert log_loss(y[200:], model.predict_proba(X[200:])) < np.log(3) + 0.05
