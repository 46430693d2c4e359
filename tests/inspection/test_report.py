import pickle
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import softmax
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor
from skdnn.inspection import _probe, layer_report
from tests.inspection.networks import IMAGES, X, network, y

NOISY_CNN = {"batch_norm": True, "dropout": 0.3, "random_shift": 1, "activation": "rrelu"}


def column(report, field):
    return [getattr(layer, field) for layer in report.layers]


def kinds(report):
    return [finding.kind for finding in report.findings]


def assert_same(first, second):
    for field in ("gradient_norm", "activation_mean", "activation_std", "dead_units"):
        assert_allclose(column(first, field), column(second, field), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("batch_values", [2**22, 4000])
def test_figures_match_numpy(batch_values, monkeypatch):
    monkeypatch.setattr(_probe, "BATCH_VALUES", batch_values)
    fitted = network(penalty="l1", alpha=0.003, dropout=0.2).fit(X, y)
    fitted.intercepts_[0][:3] = -1000
    report = layer_report(fitted, X, y)

    values = [(X - fitted.center_) / fitted.scale_]
    for weights, bias in zip(fitted.coefs_, fitted.intercepts_, strict=True):
        z = values[-1] @ weights + bias
        values.append(z if weights is fitted.coefs_[-1] else np.maximum(z, 0))
    delta, norms = (softmax(values[-1], axis=1) - np.eye(10)[y]) / len(y), []
    for weights, inputs in zip(fitted.coefs_[::-1], values[-2::-1], strict=True):
        norms.insert(0, np.linalg.norm(inputs.T @ delta))
        delta = delta @ weights.T * (inputs > 0)

    expected = {
        "gradient_norm": norms,
        "activation_mean": [a.mean() for a in values[1:]],
        "activation_std": [a.std() for a in values[1:]],
        "mean_shift": [np.sqrt((a.mean(0) ** 2).sum() / a.var(0).sum()) for a in values[1:]],
        "zero_activations": [np.mean(a == 0) for a in values[1:]],
        "dead_units": [np.mean(~a.any(axis=0)) for a in values[1:]],
        "zero_weights": [np.mean(w == 0) for w in fitted.coefs_],
    }
    assert expected["dead_units"][0] >= 0.25 and expected["zero_weights"][0] > 0
    for field, figures in expected.items():
        assert_allclose(column(report, field), figures, rtol=1e-4, err_msg=field)
    assert column(report, "name") == ["dense_0", "dense_1", "output"]
    assert column(report, "n_parameters") == [65 * 12, 13 * 7, 8 * 10]


def test_a_convolutions_gradient_matches_finite_differences():
    targets = 100.0 * y
    fitted = network(CNNRegressor, filters=2, activation="tanh", pooling="average")
    report = layer_report(fitted.fit(IMAGES, targets), IMAGES, targets)
    weights, slopes = fitted.coefs_[0], []
    for index in np.ndindex(weights.shape):
        start, losses = weights[index], []
        for step in (0.003, -0.003):
            weights[index] = start + step
            losses.append(np.mean(((fitted.predict(IMAGES) - targets) / targets.std()) ** 2) / 2)
        weights[index] = start
        slopes.append((losses[0] - losses[1]) / 0.006)
    assert report.layers[0].gradient_norm == pytest.approx(np.linalg.norm(slopes), rel=0.01)


@pytest.mark.parametrize("solver", ["sgd", "adam"])
def test_flags_a_ten_layer_sigmoid_network(solver):
    deep = network(hidden_layer_sizes=(32,) * 10, activation="sigmoid", solver=solver)
    report = layer_report(deep.set_params(learning_rate_init=0.001).fit(X, y), X, y)
    assert kinds(report) == ["vanishing_gradients", "shifted_means"]
    assert report.findings[0].layers[0] == "dense_0" and "dense_9" not in report.findings[0].layers
    assert "activation='relu'" in report.findings[0].message
    assert "Vanishing gradients in dense_0" in str(report)


def test_flags_units_killed_by_a_large_step():
    killed = network(hidden_layer_sizes=(32, 32), learning_rate_init=1.0, scaling=None, max_iter=10)
    report = layer_report(killed.fit(X, y), X, y)
    assert "dead_units" in kinds(report)
    assert "learning_rate_init below 1" in report.findings[0].message


def test_a_wholly_dead_layer_is_the_only_finding():
    fitted = network().fit(X, y)
    fitted.intercepts_ = [np.full(12, -1000), *fitted.intercepts_[1:]]
    assert kinds(layer_report(fitted, X, y)) == ["dead_units"]


def test_flags_the_shift_of_unscaled_columns():
    fitted = network(scaling=None, hidden_layer_sizes=32, activation="leaky_relu").fit(X + 1000, y)
    (finding,) = layer_report(fitted, X + 1000, y).findings
    assert finding.kind == "shifted_means" and "scaling='standard'" in finding.message


@pytest.mark.parametrize(
    ("estimator", "samples"),
    [
        *(
            (network(hidden_layer_sizes=(32, 32), activation=name, max_iter=10), X)
            for name in ("identity", "sigmoid", "tanh", "relu", "prelu", "elu", "gelu", "maxout")
        ),
        (network(hidden_layer_sizes=(32,) * 10, learning_rate_init=0.002, max_iter=10), X),
        (network(hidden_layer_sizes=()), X),
        (network(CNNClassifier, filters=(8, 8), hidden_layer_sizes=32), IMAGES),
        (DNNClassifier(n_networks=2, random_state=0), X),
        (DNNRegressor(n_networks=2, random_state=0), X),
        (CNNClassifier(max_iter=5, random_state=0), IMAGES),
    ],
)
def test_flags_nothing_on_a_healthy_network(estimator, samples):
    report = layer_report(estimator.fit(samples, y), samples, y)
    assert report.findings == ()
    assert str(report).endswith("No faults found.")


def test_a_few_rows_are_measured_but_not_judged():
    report = layer_report(network().fit(X, y), X[:1], y[:1])
    assert report.findings == () and "at least 20 samples" in str(report)


@pytest.mark.parametrize(
    ("estimator", "samples", "targets", "shapes"),
    [
        (network(activation="prelu", batch_norm=True), X, y > 4, [(12,), (7,), (1,)]),
        (network(activation="maxout", solver="lbfgs"), X, y.astype(str), [(12,), (7,), (10,)]),
        (network(), X, np.c_[y > 4, y % 2], [(12,), (7,), (2,)]),
        (network(DNNRegressor, loss="poisson"), X, np.c_[y, y, y], [(12,), (7,), (3,)]),
        (network(missing_values="impute"), np.where(X == 3, np.nan, X), y, [(12,), (7,), (10,)]),
        (network(CNNClassifier, head="gap", **NOISY_CNN), IMAGES, y, [(8, 8, 3), (4, 4, 5), (10,)]),
        (network(CNNRegressor, head="gap", conv_dims=1), X, y, [(64, 3), (32, 5), (1,)]),
        (
            network(CNNClassifier, filters=4, hidden_layer_sizes=6),
            X.reshape(-1, 2, 4, 8),
            y,
            [(4, 8, 4), (6,), (10,)],
        ),
    ],
)
def test_every_kind_of_network(estimator, samples, targets, shapes):
    report = layer_report(estimator.fit(samples, targets), samples, targets)
    assert column(report, "shape") == shapes
    assert sum(column(report, "n_parameters")) == estimator.n_parameters_
    assert all(0 < norm < np.inf for norm in column(report, "gradient_norm"))
    features = estimator.transform(samples)
    if len(shapes[-2]) == 1:
        assert report.layers[-2].activation_std == pytest.approx(features.std(), rel=1e-4)


def test_an_embedding_has_its_own_row():
    fitted = network(embedding="periodic").fit(X, y)
    report = layer_report(fitted, X, y)
    assert column(report, "name") == ["embedding", "dense_0", "dense_1", "output"]
    assert sum(column(report, "n_parameters")) == fitted.n_parameters_


@pytest.mark.parametrize("fits_sparse", [True, False])
def test_sparse_rows_give_the_dense_report(fits_sparse, monkeypatch):
    monkeypatch.setattr(_probe, "BATCH_VALUES", 10_000)
    rows = sparse.coo_array(X)
    fitted = network(scaling="auto").fit(rows if fits_sparse else X, y)
    assert_same(layer_report(fitted, rows, y), layer_report(fitted, X, y))


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.filterwarnings("error")
def test_frames_give_the_arrays_report(library):
    frame = pytest.importorskip(library).DataFrame({f"x{i}": x for i, x in enumerate(X.T)})
    expected = layer_report(network().fit(X, y), X, y)
    assert_same(layer_report(network().fit(frame, y), frame, y), expected)


def test_looks_through_searches_and_pipelines():
    search = GridSearchCV(make_pipeline(MinMaxScaler(), network(scaling=None)), {}, cv=2).fit(X, y)
    scaler, fitted = search.best_estimator_
    assert layer_report(search, X, y) == layer_report(fitted, scaler.transform(X), y)


def test_rrelu_is_measured_at_its_mean_slope():
    random = network(activation="rrelu", rrelu_bounds=(0.0, 0.5)).fit(X, y)
    fixed = network(activation="leaky_relu", negative_slope=0.25).fit(X, y)
    fixed.coefs_, fixed.intercepts_ = random.coefs_, random.intercepts_
    assert layer_report(random, X, y) == layer_report(fixed, X, y)


def test_the_estimator_is_unchanged():
    fitted = network(CNNClassifier, **NOISY_CNN).fit(IMAGES, y)
    before = pickle.dumps(fitted)
    layer_report(fitted, 2 * IMAGES[:50], y[:50])
    assert pickle.dumps(fitted) == before


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(_probe, "BATCH_VALUES", 2**18)
    fitted = network(CNNClassifier, filters=16, batch_norm=True).fit(IMAGES, y)
    peaks = []
    for copies in (1, 10):
        samples, targets = np.tile(IMAGES.astype(np.uint8), (copies, 1, 1)), np.tile(y, copies)
        tracemalloc.start()
        layer_report(fitted, samples, targets)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_table_and_frame(monkeypatch):
    pytest.importorskip("pandas")
    report = layer_report(network(CNNClassifier, filters=40).fit(IMAGES, y), IMAGES, y)
    assert str(report).splitlines()[2].split()[:3] == ["convolution_0", "8x8x40", "400"]
    frame = report.to_frame()
    assert list(frame.index) == ["convolution_0", "dense_1", "dense_2", "output"]
    assert list(frame["gradient_norm"]) == column(report, "gradient_norm")
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        report.to_frame()


@pytest.mark.parametrize(
    ("samples", "targets", "message"),
    [
        (X[:, :5], y, "5 features"),
        (X, y[:5], "X has 300 rows, but y has 5"),
        (X, y + 1, r"labels \[10\]"),
        (X, None, r"\by\b.*None"),
        (np.where(X == 3, np.nan, X), y, "NaN"),
        (X * 1e300, y, "too large"),
    ],
)
def test_bad_data_is_named(samples, targets, message):
    with pytest.raises(ValueError, match=message):
        layer_report(network(missing_values="error").fit(X, y), samples, targets)


def test_bad_estimators_are_named():
    with pytest.raises(NotFittedError):
        layer_report(network(), X, y)
    with pytest.raises(TypeError, match="got LogisticRegression"):
        layer_report(LogisticRegression(), X, y)
