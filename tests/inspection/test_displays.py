import importlib
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import correlate

from skdnn import CNNClassifier, CNNRegressor
from skdnn.inspection import (
    ClassActivationDisplay,
    FeatureMapDisplay,
    LayerReportDisplay,
    TrainingCurveDisplay,
)
from tests.inspection.networks import IMAGES, X, network, y

plt = pytest.importorskip("matplotlib.pyplot")
to_hex = pytest.importorskip("matplotlib.colors").to_hex
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def figures_off_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def cnn():
    return network(CNNClassifier, head="gap", scaling=None).fit(IMAGES, y)


def test_training_curve_without_validation():
    fitted = network().fit(X, y)
    display = TrainingCurveDisplay.from_estimator(fitted, name="mine", color="green")
    assert_array_equal(display.line_.get_xydata(), np.c_[[1, 2, 3], fitted.loss_curve_])
    assert (display.line_.get_label(), display.line_.get_color()) == ("mine", "green")
    assert display.validation_line_ is None


def test_validation_loss_shares_the_axis():
    fitted = network(scoring="loss").fit(X, y, X_val=X[:50], y_val=y[:50])
    display = TrainingCurveDisplay.from_estimator(fitted)
    assert display.validation_line_.axes is display.ax_
    second = TrainingCurveDisplay.from_estimator(fitted, ax=display.ax_)
    assert to_hex(second.line_.get_color()) == to_hex("C1")  # one colour a fit, not two
    assert_allclose(display.validation_line_.get_ydata(), np.negative(fitted.validation_scores_))


def test_scores_of_several_fits_share_one_second_axis():
    fitted = network(scoring="accuracy").fit(X, y, X_val=X[:50], y_val=y[:50])
    first = TrainingCurveDisplay.from_estimator(fitted, name="a")
    second = TrainingCurveDisplay.from_estimator(fitted, name="b", ax=first.ax_)
    _, score_ax = first.figure_.axes
    assert first.validation_line_.axes is second.validation_line_.axes is score_ax
    assert second.validation_line_.get_color() == second.line_.get_color()
    assert score_ax.get_ylabel() == "Validation accuracy"
    assert score_ax.get_ylim()[0] <= min(fitted.validation_scores_)
    assert len(first.ax_.get_legend().get_texts()) == 4


@pytest.mark.parametrize("scored_call", [0, 1])
def test_scores_line_up_with_their_epochs_after_a_warm_start(scored_call):
    fitted = network(warm_start=True)
    for call in (0, 1):
        fitted.fit(X, y, **({"X_val": X, "y_val": y} if call == scored_call else {}))
    scores = TrainingCurveDisplay.from_estimator(fitted).validation_scores
    assert_array_equal(np.flatnonzero(~np.isnan(scores)), 3 * scored_call + np.arange(3))


def test_layer_report_display_rings_the_flagged_layers():
    fitted = network().fit(X, y)
    fitted.intercepts_[1][:] = -1000
    display = LayerReportDisplay.from_estimator(fitted, X, y, name="dead")
    for field, line in display.lines_.items():
        assert list(line.get_ydata()) == [getattr(layer, field) for layer in display.report.layers]
    assert display.lines_["dead_units"].axes.collections[0].get_offsets().tolist() == [[1, 1]]
    display.figure_.canvas.draw()
    assert len(display.plot(display.axes_).axes_[0].lines) == 2


def test_one_axes_is_divided_and_a_wrong_number_refused(cnn):
    figure, axes = plt.subplots(2)
    display = LayerReportDisplay.from_estimator(cnn, IMAGES, y, ax=axes[0])
    assert display.figure_ is figure and len(figure.axes) == 7
    with pytest.raises(ValueError, match="one Axes, or 1 by 5; got 2"):
        display.plot(axes)


def test_feature_maps_match_scipy(cnn):
    display = FeatureMapDisplay.from_estimator(cnn, IMAGES, sample_index=5, channels=[2, 0])
    kernels = np.moveaxis(cnn.coefs_[0][:, :, 0], -1, 0)
    before = np.dstack([correlate(IMAGES[5], k, "same") for k in kernels]) + cnn.intercepts_[0]
    after = np.maximum(before, 0)
    expected = [before, after, after.reshape(4, 2, 4, 2, 3).max(axis=(1, 3))]
    assert list(display.maps) == ["convolution", "activation", "pooling"]
    for panels, maps in zip(display.axes_, expected, strict=True):
        drawn = np.dstack([panel.images[0].get_array() for panel in panels[1:]])
        assert_allclose(drawn, maps[..., [2, 0]], atol=1e-4)


@pytest.mark.parametrize(
    ("changes", "samples", "layer", "shapes"),
    [
        ({"head": "gap", "pooling": None}, IMAGES, -1, [(8, 8, 5), (8, 8, 5)]),
        ({"mlpconv_layers": 1, "random_shift": 1}, IMAGES, 0, [(8, 8, 3), (8, 8, 3)]),
        ({"activation": "maxout"}, IMAGES, 1, [(4, 4, 10), (4, 4, 5), (2, 2, 5)]),
        ({"conv_dims": 1, "batch_norm": True}, X, 0, [(64, 3), (64, 3), (64, 3), (32, 3)]),
        ({}, X[:, :60].reshape(-1, 3, 4, 5), 0, [(4, 5, 3), (4, 5, 3), (2, 2, 3)]),
    ],
)
def test_feature_maps_of_other_networks(changes, samples, layer, shapes):
    fitted = network(CNNRegressor, **changes).fit(samples, y)
    display = FeatureMapDisplay.from_estimator(fitted, samples, layer=layer, channels=[1])
    assert [maps.shape for maps in display.maps.values()] == shapes
    assert display.axes_.shape == (len(shapes), 2)


def test_class_activation_map_averages_to_the_logit(cnn):
    logits = cnn.decision_function(IMAGES)[4]
    display = ClassActivationDisplay.from_estimator(cnn, IMAGES, sample_index=4)
    assert display.target == logits.argmax()
    assert display.im_.get_array().mean() == pytest.approx(logits.max(), abs=1e-4)
    assert list(display.im_.get_extent()) == [-0.5, 7.5, 7.5, -0.5]


@pytest.mark.parametrize(("target", "sign"), [("odd", 1), ("even", -1)])
def test_class_activation_map_of_two_classes_on_signals(target, sign):
    fitted = network(CNNClassifier, head="gap", conv_dims=1, dropout=0.2)
    fitted.fit(X, np.where(y % 2, "odd", "even"))
    evidence = ClassActivationDisplay.from_estimator(fitted, X, target=target).activation_map
    assert evidence.shape == (16,)
    assert evidence.mean() == pytest.approx(sign * fitted.decision_function(X)[0], abs=1e-5)


def test_class_activation_map_of_a_regressor_covers_only_what_it_saw():
    fitted = network(CNNRegressor, filters=4, head="gap", padding="valid", kernel_size=(3, 4))
    fitted.fit(IMAGES, np.c_[y, 1000 + 50 * y])
    display = ClassActivationDisplay.from_estimator(fitted, IMAGES, target=1)
    assert display.activation_map.mean() == pytest.approx(fitted.predict(IMAGES)[0, 1], rel=1e-5)
    assert display.extent == (1.0, 5.0, 6.5, 0.5)


@pytest.mark.parametrize(
    ("display", "arguments", "message"),
    [
        (FeatureMapDisplay, {"layer": 2}, "layer must be an integer from 0 to 1"),
        (FeatureMapDisplay, {"sample_index": 300}, "sample_index must be"),
        (FeatureMapDisplay, {"channels": [3]}, "one of the 3 channels"),
        (FeatureMapDisplay, {"channels": 2}, "channels must list"),
        (ClassActivationDisplay, {"target": "7"}, "target must be one of the classes"),
    ],
)
def test_bad_arguments_are_named(cnn, display, arguments, message):
    with pytest.raises(ValueError, match=message):
        display.from_estimator(cnn, IMAGES, **arguments)
    assert not plt.get_fignums()


def test_unsuitable_networks_are_named():
    for display in (FeatureMapDisplay, ClassActivationDisplay):
        with pytest.raises(TypeError, match="needs a CNNClassifier"):
            display.from_estimator(network().fit(X, y), X)


def test_without_matplotlib_a_display_says_what_to_install(cnn, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for display, data in [
        (TrainingCurveDisplay, ()),
        (LayerReportDisplay, (IMAGES, y)),
        (FeatureMapDisplay, (IMAGES,)),
        (ClassActivationDisplay, (IMAGES,)),
    ]:
        with pytest.raises(ImportError, match=f"{display.__name__} needs .*pip install matplotlib"):
            display.from_estimator(cnn, *data)


def test_the_package_imports_without_matplotlib(monkeypatch):
    monkeypatch.delattr("skdnn.inspection")
    for name in list(sys.modules):
        if name.startswith("skdnn.inspection"):
            monkeypatch.delitem(sys.modules, name)
        elif name.startswith("matplotlib"):
            monkeypatch.setitem(sys.modules, name, None)
    assert importlib.import_module("skdnn.inspection").FeatureMapDisplay is not FeatureMapDisplay


@pytest.mark.parametrize("text", ["$5-$10", "$5_$^"])
def test_dollar_signs_make_no_formula(text, monkeypatch):
    def fail(self, formula, *arguments, **options):
        assert "5" not in formula or "mathdefault" in formula  # a logarithmic axis has its own
        return parse(self, formula, *arguments, **options)

    parser = pytest.importorskip("matplotlib.mathtext").MathTextParser
    parse, labels = parser.parse, np.where(y == y[0], text, "other")
    monkeypatch.setattr(parser, "parse", fail)
    fitted = network(CNNClassifier).fit(IMAGES, labels)
    evidence = ClassActivationDisplay.from_estimator(fitted, IMAGES, target=text)
    curves = TrainingCurveDisplay(loss_curve=[2, 1], validation_scores=[1, 2], score_name=text)
    report = LayerReportDisplay.from_estimator(fitted, IMAGES, labels, name=text)
    for display in (evidence, curves.plot(name=text), report):
        display.figure_.canvas.draw()
    assert evidence.ax_.get_title() == f"Evidence for {text}"
