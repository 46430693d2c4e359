"""scikit-learn's own checks of an estimator."""

import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor
from tests.estimators.common import ESTIMATORS, IS_THOROUGH, plain

# The rules still choose everything else.
BRIEF = {} if IS_THOROUGH else {"n_networks": 2, "max_iter": 6}
LONGER = {"max_iter": 30, "hidden_layer_sizes": 16}
UNUSUAL = [
    plain(DNNClassifier, activation="maxout", batch_norm=True, missing_values="impute", **LONGER),
    plain(DNNClassifier, solver="lbfgs", embedding="periodic", alpha=0.01, **LONGER),
    plain(DNNRegressor, loss="huber", penalty="elasticnet", alpha=1e-4, solver="sgd", **LONGER),
    # Not Poisson: the multi-output check has negative targets, whatever the tags say.
    plain(DNNRegressor, activation="prelu", scaling="robust", **LONGER),
    plain(CNNClassifier, activation="rrelu", pooling="l2", early_stopping=True, **LONGER),
    plain(CNNRegressor, activation="gelu", pooling=None, solver="rmsprop", dilation=2, **LONGER),
]


def expected_failures(estimator):
    reason = "A weight equals repeated rows only when the batch is the whole data set."
    names = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return dict.fromkeys(names, reason)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [kind(**BRIEF) for kind in ESTIMATORS] + UNUSUAL, expected_failed_checks=expected_failures
)
def test_check(estimator, check):
    if check.func.__name__ == "check_class_weight_classifiers" and not IS_THOROUGH:
        estimator = clone(estimator).set_params(tol=0.01)  # the check sets max_iter=1000
    check(estimator)
