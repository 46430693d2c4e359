"""Inspection of several networks, and of mixed columns."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skdnn import CNNClassifier, DNNClassifier, DNNRegressor
from skdnn.inspection import (
    FeatureMapDisplay,
    LayerReportDisplay,
    TrainingCurveDisplay,
    layer_report,
    summary,
)
from tests.estimators.common import messy_frame
from tests.inspection.networks import IMAGES, X, network, y

pytestmark = pytest.mark.filterwarnings("error")
FRONT = {"embedding": "piecewise", "input_gains": True}


@pytest.fixture
def pyplot():
    plt = pytest.importorskip("matplotlib.pyplot")
    plt.switch_backend("agg")
    yield
    plt.close("all")


def bag_and_last_network(kind, samples):
    bag, alone = (network(kind, n_networks=n, max_iter=1).fit(samples, y) for n in (3, 1))
    count = len(alone.coefs_)
    alone.coefs_, alone.intercepts_ = bag.coefs_[-count:], bag.intercepts_[-count:]
    return bag, alone


@pytest.mark.parametrize(("kind", "samples"), [(DNNRegressor, X), (CNNClassifier, IMAGES)])
def test_a_report_is_of_the_chosen_network(kind, samples):
    bag, alone = bag_and_last_network(kind, samples)
    expected = layer_report(alone, samples, y)
    assert layer_report(bag, samples, y, network=2) == expected
    assert layer_report(bag, samples, y, network=-1) == expected
    assert layer_report(bag, samples, y) == layer_report(bag, samples, y, network=0) != expected


def test_a_finding_is_of_the_chosen_network():
    bag = network(n_networks=2).fit(X, y)
    bag.intercepts_[3][:] = -1000
    assert layer_report(bag, X, y).findings == ()
    assert [x.layers[0] for x in layer_report(bag, X, y, network=1).findings] == ["dense_0"]


@pytest.mark.parametrize("number", [3, -4, 1.0, True, None])
def test_a_network_that_is_not_there_is_named(number):
    with pytest.raises(ValueError, match="network must be an integer from 0 to 2"):
        layer_report(network(n_networks=3, max_iter=1).fit(X, y), X, y, network=number)


def test_displays_draw_the_chosen_network(pyplot):
    bag, alone = bag_and_last_network(CNNClassifier, IMAGES)
    display = LayerReportDisplay.from_estimator(bag, IMAGES, y, network=2)
    assert display.report == layer_report(alone, IMAGES, y)
    chosen = FeatureMapDisplay.from_estimator(bag, IMAGES, network=2, channels=[0]).maps
    expected = FeatureMapDisplay.from_estimator(alone, IMAGES, channels=[0]).maps
    np.testing.assert_equal(chosen, expected)


def test_findings_skip_the_embedding_and_the_gains():
    blank = np.c_[X[:, 20:30], np.zeros((len(X), 200))]
    fitted = network(**FRONT, activation="tanh").fit(blank, y)
    report = layer_report(fitted, blank, y)
    assert [x.name for x in report.layers[:3]] == ["embedding", "input_gains", "dense_0"]
    assert min(x.dead_units for x in report.layers[:2]) > 0.5
    assert report.findings == ()


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize(
    ("kind", "params"),
    [
        (DNNClassifier, {}),
        (DNNRegressor, {"linear_trend": True}),
        (DNNRegressor, {"loss": "quantile", "quantile": [0.1, 0.9]}),
    ],
)
def test_a_bag_on_mixed_columns(library, kind, params, pyplot):
    frame, targets = messy_frame(library, kind)
    bag = network(kind, n_networks=2, early_stopping=True, **FRONT, **params).fit(frame, targets)
    report = layer_report(bag, frame, targets, network=1)
    assert 2 * sum(x.n_parameters for x in report.layers) == bag.n_parameters_
    assert all(0 < x.gradient_norm < np.inf for x in report.layers)
    assert_allclose(report.layers[-2].activation_std, bag.transform(frame)[:, 7:].std(), 1e-4)

    table = summary(bag)
    assert (table.n_networks, table.n_parameters) == (2, bag.n_parameters_)
    assert table.input_shape == (len(bag.encoded_feature_names_) + len(bag.indicator_columns_),)
    assert [x.shape for x in table.layers] == [x.shape for x in report.layers]
    assert "2 such networks" in str(table)

    curves = TrainingCurveDisplay.from_estimator(bag)
    assert_array_equal(curves.line_.get_ydata(), bag.loss_curve_)
    assert_array_equal(-curves.validation_line_.get_ydata(), bag.validation_scores_)
