"""Inside scikit-learn's searches, ensembles, pipelines and inspection tools."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import BaggingClassifier, BaggingRegressor, StackingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import SelectFromModel
from sklearn.inspection import PartialDependenceDisplay, permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, KFold, cross_validate
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_html_repr, get_tags

from skdnn import CNNClassifier, DNNClassifier, DNNRegressor
from tests.estimators.common import assert_same_model, data, every_estimator, small

X, y = data(n_rows=240)
_, target = data(DNNRegressor, n_rows=240)


def test_a_grid_search_over_a_pipeline():
    X, y = data(shape=(36,))
    network = small(CNNClassifier, input_shape=(6, 6), alpha=1e-3)
    grid = {
        "net__activation": ["relu", "maxout"],
        "net__penalty": ["l1", "l2"],
        "net__pooling": ["max", None],
        "net__head": ["fc", "gap"],
    }
    pipeline = Pipeline([("scale", StandardScaler()), ("net", network)])
    search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss", error_score="raise")
    assert len(set(search.fit(X, y).cv_results_["mean_test_score"])) == 16


@pytest.mark.parametrize("budget", [{}, {"resource": "max_iter", "max_resources": 9}])
def test_a_halving_search_finds_the_rate_that_learns(budget):
    grid = {"learning_rate_init": [1e-7, 1e-6, 0.05]}
    search = HalvingGridSearchCV(small(max_iter=9), grid, cv=2, random_state=0, **budget)
    assert search.fit(X, y).best_params_["learning_rate_init"] == 0.05


@every_estimator
def test_cross_validate_gives_the_scores_of_separate_fits(kind):
    X, y = data(kind)
    scores = cross_validate(small(kind), X, y, cv=KFold(2))["test_score"]
    assert scores[1] == small(kind).fit(X[:30], y[:30]).score(X[30:], y[30:])


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: CalibratedClassifierCV(model, cv=2),
        lambda model: BaggingClassifier(model, n_estimators=3, random_state=0),
        lambda model: StackingClassifier([("a", model), ("b", clone(model))], cv=2),
        lambda model: make_pipeline(model, LogisticRegression()),
    ],
    ids=["calibration", "bagging", "stacking", "features"],
)
def test_wrapped_classifiers_learn(wrap):
    model = wrap(small(max_iter=40)).fit(X, y)
    assert model.score(X, y) > 0.85
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_wrapped_regressors_learn():
    network = small(DNNRegressor, max_iter=15)
    assert BaggingRegressor(network, 3, random_state=0).fit(X, target).score(X, target) > 0.95
    logarithmic = TransformedTargetRegressor(network, func=np.log, inverse_func=np.exp)
    predicted = logarithmic.fit(X, np.exp(target)).predict(X)
    assert_allclose(np.log(predicted), network.fit(X, target).predict(X), atol=1e-5)


def test_the_columns_that_matter_are_found():
    network = small(penalty="l1", alpha=0.01, max_iter=30)
    selector = SelectFromModel(network, threshold="mean").fit(X, y)
    assert selector.get_support().tolist() == [True, True, False, False]
    drops = permutation_importance(network.fit(X, y), X, y, random_state=0).importances_mean
    assert drops[:2].min() > 0.2 and drops[2:].max() < 0.03


def test_partial_dependence_shows_the_slope():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    model = small(DNNRegressor, max_iter=15).fit(X, target)
    display = PartialDependenceDisplay.from_estimator(
        model, X, [0], grid_resolution=5, ax=figure.subplots()
    )
    assert_allclose(np.polyfit(*display.lines_[0, 0].get_data(), 1)[0], 1, atol=0.1)


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


@pytest.mark.parametrize("kind", [DNNClassifier, DNNRegressor])
@pytest.mark.parametrize("scoring", ["loss", None])
def test_a_pipeline_routes_weights_and_a_validation_set(routing, kind, scoring):
    X_val, y_val = data(seed=1)
    metadata = {"sample_weight": 1.0 + y, "y_val": y_val, "sample_weight_val": 1.0 + y_val}
    network = small(kind, scoring=scoring)
    network.set_fit_request(X_val=True, **dict.fromkeys(metadata, True))
    scaler = StandardScaler().set_fit_request(sample_weight=False)
    Pipeline([("scale", scaler), ("net", network)], transform_input=["X_val"]).fit(
        X + 9, y, X_val=X_val + 9, **metadata
    )
    expected = clone(network).fit(
        scaler.transform(X + 9), y, X_val=scaler.transform(X_val + 9), **metadata
    )
    assert_same_model(network, expected, X)
    assert_array_equal(network.validation_scores_, expected.validation_scores_)


def test_partial_fit_can_ask_for_metadata(routing):
    model = small().set_partial_fit_request(sample_weight=True, classes=True)
    consumed = model.get_metadata_routing().consumes("partial_fit", ["sample_weight", "classes"])
    assert consumed == {"sample_weight", "classes"}


@every_estimator
def test_representations(kind):
    assert repr(kind(activation="tanh")) == f"{kind.__name__}(activation='tanh')"
    assert "Not fitted" in estimator_html_repr(kind())
    html = estimator_html_repr(small(kind).fit(*data(kind)))
    assert kind.__name__ in html and "Not fitted" not in html


def test_tags_follow_the_parameters():
    assert get_tags(DNNClassifier()).input_tags.allow_nan
    assert not get_tags(DNNClassifier(missing_values="error")).input_tags.allow_nan
    assert get_tags(DNNClassifier()).input_tags.sparse
    assert not get_tags(CNNClassifier()).input_tags.sparse
    assert get_tags(DNNRegressor(loss="poisson")).target_tags.positive_only
