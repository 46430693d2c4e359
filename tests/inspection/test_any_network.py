"""Grad-CAM against finite differences, and each inspector on default and pretrained networks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.utils import estimator_html_repr

from skdnn import CNNClassifier, CNNRegressor
from skdnn._graph.nodes import Junction
from skdnn.inspection import ClassActivationDisplay, FeatureMapDisplay, layer_report, summary
from skdnn.layers import Activation, BatchNorm, Concatenate, Conv, Dense, GlobalPool, Pool, Residual
from tests.engine import oracle
from tests.images.resnet import write_resnet
from tests.inspection import networks
from tests.inspection.networks import network

plt = pytest.importorskip("matplotlib.pyplot")
pytestmark = pytest.mark.filterwarnings("error")

IMAGES, y = networks.IMAGES[:40] / 16, networks.y[:40]
SIGNALS = IMAGES.reshape(40, 32, 2)
UNEQUAL = [x[: 17 + 5 * (i % 4)] for i, x in enumerate(SIGNALS)]
BOTH_POOLS = Concatenate([[GlobalPool()], [GlobalPool("max")]])


@pytest.fixture(scope="module")
def evidence():
    """Every map goes on one Axes, since making a figure takes longer than a map does."""
    plt.switch_backend("agg")
    ax = plt.subplots()[1]
    yield lambda *given, **options: ClassActivationDisplay.from_estimator(
        *given, ax=ax, colorbar=False, **options
    )
    plt.close("all")


def grad_cam(model, sample, output):
    """One network's map, less its mean, from central differences of the oracle."""
    arrays = oracle.arrays_of(model)
    values = oracle.forward(model, arrays, sample[None])[0]
    head = [node for node in model.graph.nodes if not node.output.sides]

    def logit(changed):
        tensors = values | changed
        for node in head:
            xs = [tensors[name] for name in node.inputs]
            x = xs if isinstance(node, Junction) else xs[0]
            tensors[node.name] = oracle.FUNCTIONS[type(node)](node, x, *arrays[node.name])[0]
        return tensors["output"].ravel()[output]

    total = 0
    for name in {node.inputs[0] for node in head if node.input.sides}:
        maps = values[name]
        steps = 1e-6 * np.eye(maps.shape[-1])
        weights = [(logit({name: maps + h}) - logit({name: maps - h})) / 2e-6 for h in steps]
        total = total + (maps @ weights).squeeze()
    return total - total.mean()


def assert_is_grad_cam(display, fitted, X, views=(1,)):
    maps = [
        grad_cam(model, display.sample[..., ::step, :], display.target)[..., ::step]
        for model in fitted._current().model.networks()
        for step in views
    ]
    expected = np.mean(maps, axis=0)
    assert np.ptp(expected) > 1e-3
    logit = fitted.decision_function(X[:1])[0, display.target]
    assert_allclose(display.activation_map, expected + logit, atol=1e-5 + 1e-4 * np.ptp(expected))


@pytest.mark.parametrize(
    ("X", "params"),
    [
        (IMAGES, {"head": "gap"}),
        (IMAGES, {"activation": "tanh", "batch_norm": True, "dropout": 0.3}),
        (IMAGES, {"activation": "maxout", "pooling": None, "n_networks": 3}),
        (IMAGES, {"image_size": (16, 12), "random_rotation": 10, "activation": "gelu"}),
        (IMAGES, {"layers": [Conv(3), Residual([Conv(3), BatchNorm()]), BOTH_POOLS, Dense(4)]}),
        (IMAGES, {"layers": [Concatenate([[Conv(2), GlobalPool()], [Conv(3), Dense(2)]])]}),
        (IMAGES, {"layers": [Dense(5), Activation("tanh")]}),
        (SIGNALS, {"conv_dims": 1, "layers": [Conv(17, 5), BOTH_POOLS], "n_networks": 2}),
    ],
)
def test_the_map_is_grad_cam_s(X, params, evidence):
    fitted = network(CNNClassifier, **params).fit(X, y)
    assert_is_grad_cam(evidence(fitted, X, target=3), fitted, X)
    assert evidence(fitted, X, sample_index=7).target == fitted.predict(X)[7]


def test_after_a_global_average_it_is_the_output_layer_at_each_position(evidence):
    fitted = network(CNNClassifier, head="gap", pooling=None, transform_layer="convolution_1")
    maps = fitted.fit(IMAGES, y).transform(IMAGES[:1]).reshape(8, 8, -1)
    expected = maps @ fitted.coefs_[-1][:, 3] + fitted.intercepts_[-1][3]
    found = evidence(fitted, IMAGES, target=3).activation_map
    assert found.dtype == np.float32
    assert_allclose(found, expected, atol=1e-5)


def test_the_mirror_image_s_map_is_turned_back_and_averaged(evidence):
    fitted = network(CNNClassifier, average_flips=True).fit(IMAGES, y)
    assert_is_grad_cam(evidence(fitted, IMAGES), fitted, IMAGES, views=(1, -1))


def test_maps_of_unequal_strides_are_joined_where_they_look(evidence):
    paths = [[Conv(1, 1, strides=step), GlobalPool()] for step in (2, 1)]
    fitted = network(CNNRegressor, layers=[Concatenate(paths)], scaling=None, conv_dims=1)
    X = np.zeros((40, 9))
    fitted.fit(X, y)
    fitted.coefs_ = [np.ones_like(x) for x in fitted.coefs_]
    X[0, 2] = 1
    found = evidence(fitted, X).activation_map
    assert_allclose(found - found[0], [0, 0.5, 2, 0.5, 0, 0, 0, 0, 0], atol=1e-5)


def test_the_map_of_a_resized_image_lies_on_the_original(evidence):
    fitted = network(CNNClassifier, image_size=(20, 12)).fit(IMAGES, y)
    display = evidence(fitted, IMAGES)
    assert display.activation_map.shape == (5, 3)
    assert_allclose(display.extent, (-0.5, 7.5, 7.5, -0.5))


def test_the_mean_is_the_logarithm_of_an_amount(evidence):
    fitted = network(CNNRegressor, loss="gamma").fit(IMAGES, 500.0 + y)
    found = evidence(fitted, IMAGES).activation_map
    assert np.exp(found.mean()) == pytest.approx(fitted.predict(IMAGES)[0], rel=1e-4)


@pytest.mark.parametrize("averages", [False, True])
def test_padding_is_in_no_map(averages, evidence):
    params = {"layers": [Conv(4, 5), Activation("tanh"), BOTH_POOLS], "average_flips": averages}
    fitted = network(CNNClassifier, **params).fit(UNEQUAL, y)
    display = evidence(fitted, UNEQUAL)
    assert_allclose(display.sample, UNEQUAL[0])
    maps = [
        grad_cam(fitted._current().model.for_padded_signals(17), UNEQUAL[0][::step], display.target)
        for step in (1, -1)
    ]
    expected = (maps[0] + maps[1][::-1]) / 2 if averages else maps[0]
    logit = fitted.decision_function(UNEQUAL)[0].max()
    assert_allclose(display.activation_map, expected + logit, atol=1e-5)


def test_padding_is_in_no_statistic():
    fitted = network(CNNClassifier, layers=[Conv(1, 1), GlobalPool()], scaling=None).fit(UNEQUAL, y)
    values = np.vstack(UNEQUAL) @ fitted.coefs_[0][0] + fitted.intercepts_[0]
    first = layer_report(fitted, UNEQUAL, y).layers[0]
    assert_allclose(
        [first.activation_mean, first.activation_std], [values.mean(), values.std()], 1e-4
    )


def test_feature_maps_follow_a_block_that_pools_first():
    layers = [Conv(2), Pool(), BatchNorm(), Activation("relu"), Conv(2)]
    fitted = network(CNNClassifier, layers=layers).fit(IMAGES, y)
    display = FeatureMapDisplay.from_estimator(fitted, IMAGES, channels=[0])
    plt.close(display.figure_)
    assert list(display.maps) == ["convolution", "pooling", "batch_norm", "activation"]
    assert_allclose(display.maps["activation"], display.maps["batch_norm"].clip(0))


@pytest.mark.parametrize("kind", ["images", "signals", "unequal", "pretrained"])
def test_default_and_pretrained_networks(kind, evidence, tmp_path):
    X = {"signals": SIGNALS, "unequal": UNEQUAL}.get(kind, IMAGES)
    params = (
        {"pretrained": write_resnet(tmp_path), "image_size": 64, "average_flips": False}
        if kind == "pretrained"
        else {}
    )
    fitted = CNNClassifier(max_iter=1, random_state=0, **params).fit(X, y)

    table = summary(fitted)
    assert table.n_parameters == fitted.n_parameters_
    assert all(layer.name in table._repr_html_() for layer in table.layers)
    assert "CNNClassifier" in estimator_html_repr(fitted)
    report = layer_report(fitted, X, y)
    assert [x.name for x in report.layers] == [x.name for x in table.layers if x.n_parameters]
    assert all(0 < layer.gradient_norm < np.inf for layer in report.layers)
    display = evidence(fitted, X)
    logit = fitted.decision_function(X)[0].max()
    assert display.activation_map.mean() == pytest.approx(logit, abs=1e-5)
    if kind == "pretrained":
        assert_is_grad_cam(display, fitted, X)
        left, right, bottom, top = display.im_.get_extent()
        assert max(left, top) <= -0.5 and min(right, bottom) >= 7.5
