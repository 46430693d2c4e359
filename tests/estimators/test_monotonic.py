"""`monotonic_cst` holds for any input, whatever else is asked for, or the fit is refused."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.frozen import FrozenEstimator

from skdnn import DNNClassifier, DNNRegressor
from skdnn.layers import Dense
from tests.estimators.common import small

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
    pytest.mark.filterwarnings("ignore:.*scale.*:UserWarning"),
]

SIGNS = [1, -1, 0, 0]
FAR = np.logspace(0.5, 9, 18)
SWEEP = np.r_[-FAR[::-1], np.linspace(-3, 3, 49), FAR]
ROUNDING = 1e-5  # what float32 may add, beside the size of a prediction


def problem(kind=DNNRegressor, seed=0, n_rows=300):
    """The constrained columns go the right way on the whole, and the wrong way in places."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    a, b, c, d = X.T
    y = a - b - 2 * np.sin(2 * a) + 2 * b * c + a * d
    X[rng.random(X.shape) < 0.03] = np.nan
    return X, y > 0 if is_classifier(kind()) else np.exp(y / 8)


def quick(kind=DNNRegressor, **params):
    usual = {"hidden_layer_sizes": (9, 9), "max_iter": 12, "monotonic_cst": SIGNS}
    return small(kind, **usual | params)


def largest_fall(model, X, column, values, sign=1, convert=lambda X: X):
    """Against the constraint, as one column of each row goes through the rising values."""
    rows = np.repeat(np.arange(len(X)), len(values))
    if isinstance(X, pd.DataFrame):
        swept = X.iloc[rows].assign(**{column: np.tile(values, len(X))})
    else:
        swept = X[rows]
        swept[:, column] = np.tile(values, len(X))
    respond = model.decision_function if is_classifier(model) else model.predict
    curves = sign * respond(convert(swept)).reshape(len(X), len(values), -1)
    return ((np.maximum.accumulate(curves, axis=1) - curves) / (1 + abs(curves))).max()


def violation(model, values=SWEEP, **options):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(30, 4)) * rng.choice([1, 1, 30, np.nan], (30, 4))
    return max(largest_fall(model, X, j, values, SIGNS[j], **options) for j in (0, 1))


def assert_needs_the_constraint(model, train, measure=violation):
    assert measure(train(clone(model).set_params(monotonic_cst=None))) > 100 * ROUNDING
    assert measure(train(model)) < ROUNDING


@pytest.mark.parametrize("kind", [DNNClassifier, DNNRegressor])
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"hidden_layer_sizes": (5, 17, 4), "dropout": 0.2, "scaling": "standard"},
        {"batch_norm": True, "learning_rate_init": 0.3},
        {"activation": "prelu", "learning_rate_init": 0.3},
        {"activation": "maxout", "residual": True, "batch_norm": True},
        {"activation": ("tanh", "selu"), "residual": True, "embedding": None},
        {"activation": ("rrelu", "leaky_relu"), "scaling": None, "average_weights": False},
        {"solver": "sgd", "learning_rate_init": 0.05},
        {"solver": "adam", "penalty": "l1"},
        {"solver": "lbfgs", "max_iter": 25},
    ],
    ids=str,
)
def test_no_row_violates_it_however_far_out(kind, params):
    assert_needs_the_constraint(quick(kind, **params), lambda x: x.fit(*problem(kind)))


@pytest.mark.parametrize(
    "params",
    [{"linear_trend": True}, {"loss": "gamma"}, {"loss": "quantile", "quantile": [0.2, 0.8]}],
    ids=str,
)
def test_it_holds_for_what_a_regressor_does_to_its_outputs(params):
    assert_needs_the_constraint(quick(**params), lambda x: x.fit(*problem()))


def test_it_holds_for_each_of_several_targets():
    X, y = problem()
    assert_needs_the_constraint(quick(), lambda x: x.fit(X, np.c_[y, -y]))


@pytest.mark.parametrize(
    ("is_in_training", "scaling"), [(False, "robust"), (True, "robust"), (True, None)]
)
def test_infinity_lies_beyond_every_number(is_in_training, scaling):
    X, y = problem()
    X[2, 2] = -999  # so that another column has bounds already
    if is_in_training:
        X[::30, :2], X[1::30, :2] = np.inf, -np.inf
    model = quick(scaling=scaling, linear_trend=True).fit(X, y)
    model = pickle.loads(pickle.dumps(model))
    assert violation(model, np.r_[-np.inf, -1e300, SWEEP, 1e300, np.inf]) < ROUNDING


def test_it_holds_for_sparse_rows_whose_wild_values_are_clipped():
    X, y = problem()
    X[:, 0] += 100
    X[0, 0] = -999
    model = quick().fit(X, y)
    assert model._current().bounds.low[0] > 0
    assert violation(model, convert=sparse.csr_array) < ROUNDING


def test_it_holds_through_saving_and_later_calls():
    def train(model):
        model = pickle.loads(pickle.dumps(model.fit(*problem())))
        X, y = problem(seed=1)
        model.set_params(warm_start=True).fit(X, -y)
        return model.partial_fit(X, -y)

    assert_needs_the_constraint(quick(), train)
    with pytest.raises(ValueError, match="monotonic_cst is now None"):
        train(quick()).set_params(monotonic_cst=None).fit(*problem())


def test_it_holds_for_a_sparse_column_that_a_later_call_first_uses():
    (X, y), places = problem(), [4000, 7, 4500, 20]

    def widen(X):
        X = sparse.csr_array(X)
        return sparse.csr_array((X.data, np.take(places, X.indices), X.indptr), (X.shape[0], 5000))

    def train(model):
        model.partial_fit(widen(np.nan_to_num(X) * [0, 1, 1, 1]), y)
        assert model._current().reader.skips_columns and model.coefs_  # which widens it
        return model.partial_fit(widen(X), -y).partial_fit(widen(X), -y)

    model = quick(monotonic_cst={4000: 1, 7: -1})
    assert_needs_the_constraint(model, train, lambda x: violation(x, convert=widen))


def mixed_frame():
    rng = np.random.default_rng(0)
    rooms, days, hours = rng.integers(1, 12, 300), rng.integers(400, size=300), rng.random(300)
    frame = pd.DataFrame(
        {
            "town": rng.choice(list("abcdefghijkl"), 300),
            "rooms": rooms.astype(str),  # which would be a category too
            "sold": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"),
            "wait": pd.to_timedelta(hours, "h"),
        }
    )
    return frame, rooms % 2 + (days % 7 > 4) + np.sin(9 * hours) + (frame["town"] < "f")


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("rooms", np.arange(40).astype(str)),
        ("sold", pd.date_range("2023-12-01", periods=200, freq="3D")),
        ("wait", pd.to_timedelta(np.arange(90), "min")),
    ],
)
@pytest.mark.parametrize("is_late", [False, True])
def test_a_frame_s_column_is_read_only_by_its_order(column, values, is_late):
    frame, y = mixed_frame()

    def train(model):
        if not is_late:
            return model.fit(frame, y)
        return model.partial_fit(frame.assign(**{column: None}), y).partial_fit(frame, y)

    model = quick(monotonic_cst={column: -1}, learning_rate_init=0.03)
    if is_late and column == "wait":  # one pass bends nothing, so only a slope can be wrong
        y = frame["wait"].dt.total_seconds()
    assert_needs_the_constraint(
        model, train, lambda x: largest_fall(x, frame[:10], column, values, -1)
    )
    assert len(model.column_kinds_[column]) == 1


@pytest.mark.parametrize("dtype", [None, str])
def test_it_holds_when_the_clocks_go_back(dtype):
    times = pd.date_range("2021-10-31", periods=48, freq="5min", tz="Europe/Paris") + pd.Timedelta(
        "1h"
    )
    frame = pd.DataFrame({"sold": times.astype(dtype or times.dtype)})
    model = quick(monotonic_cst=[1], learning_rate_init=0.03).fit(frame, np.arange(48))
    assert (np.diff(model.predict(frame)) >= 0).all()
    assert model.score(frame, np.arange(48)) > 0.8


def test_a_key_that_could_mean_either_of_two_columns_is_refused():
    X, y = problem()
    with pytest.raises(ValueError, match="one column's label and another's position"):
        quick(monotonic_cst={1: 1}).fit(pd.DataFrame(X).drop(columns=0), y)


def test_it_learns_bends_of_both_kinds_and_leaves_the_other_columns_free():
    X = np.random.default_rng(0).uniform(-1, 1, (2000, 4))
    a, b, c, d = X.T
    y = np.minimum(a, -b) + np.tanh(4 * a) * c**2 + np.cos(4 * c) * d
    model = quick(hidden_layer_sizes=(48, 48), max_iter=25, embedding=None, n_networks=1)
    assert model.fit(X[:1500], y[:1500]).score(X[1500:], y[1500:]) > 0.98


def test_the_trend_leaves_a_constrained_column_free_to_bend():
    X = np.random.default_rng(0).uniform(0, 1, (400, 2))
    y = np.minimum(3 * X[:, 0], 1) + X[:, 1]
    model = quick(monotonic_cst=[1, 0], linear_trend=True).fit(X, y)
    assert model.score(X, y) > 0.98
    assert_allclose(model.trend_slopes_, [[0, 1]], atol=0.1)


def test_a_linear_model_gets_the_least_squares_slopes_of_the_right_sign():
    X = np.random.default_rng(0).normal(size=(200, 4))
    y = X @ [1, 2, -3, 4]
    model = quick(hidden_layer_sizes=(), n_networks=1, solver="lbfgs", max_iter=100)
    model.set_params(early_stopping=False).fit(X, y)
    best = np.linalg.lstsq(np.c_[X[:, [0, 2, 3]], np.ones(200)], y, rcond=None)[0]
    slopes = model.predict(np.eye(4)) - model.predict(np.zeros((1, 4)))
    assert_allclose(slopes, np.insert(best[:3], 1, 0), atol=0.01)


def test_every_spelling_gives_the_same_bits():
    X, y = problem()
    frame = pd.DataFrame(X, columns=list("abcd"))

    def predictions(constraint):
        return quick(monotonic_cst=constraint, max_iter=2).fit(frame, y).predict(frame)

    for spelling in (np.array(SIGNS, float), {"b": -1, 0: 1}, pd.Series({"b": -1, "a": 1})):
        assert_array_equal(predictions(spelling), predictions(SIGNS))
    for spelling in ([0] * 4, {}):
        assert_array_equal(predictions(spelling), predictions(None))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"monotonic_cst": [1, 0]}, "has 2 values, but X has 4 columns"),
        ({"monotonic_cst": [0, 2, 0, 0]}, "-1, 0 or 1"),
        ({"monotonic_cst": {"age": 1}}, "names 'age', which is no column"),
        ({"monotonic_cst": {"rooms": 1, 1: -1}}, "gives 'rooms' two directions"),
        ({"monotonic_cst": {"town": 1}}, "'town'.*cannot order"),
        ({"categorical_features": ["rooms"]}, "'rooms'.*cannot order"),
        ({"activation": ("relu", "gelu")}, "activation, which can fall"),
        ({"activation": "silu"}, "activation='silu'"),
        ({"activation": "leaky_relu", "negative_slope": -0.1}, "activation='leaky_relu'"),
        ({"embedding": "periodic"}, "embedding='periodic'"),
        ({"layers": [Dense(4)]}, "cannot be used with layers"),
    ],
    ids=str,
)
def test_what_would_break_it_is_refused(params, message):
    with pytest.raises(ValueError, match=message):
        quick(**{"monotonic_cst": {"rooms": 1}} | params).fit(*mixed_frame())


@pytest.mark.parametrize("y", [np.arange(300) % 3, np.eye(2, dtype=int)[np.arange(300) % 2]])
def test_a_classifier_must_have_one_probability(y):
    with pytest.raises(ValueError, match="several labels or over two classes"):
        quick(DNNClassifier).fit(problem()[0], y)


def test_a_pretrained_body_neither_takes_nor_lends_it():
    X, y = problem()
    model = DNNRegressor(pretrained=FrozenEstimator(quick().fit(X, y)), random_state=0)
    assert violation(pickle.loads(pickle.dumps(model.fit(X, -y)))) > 100 * ROUNDING
    with pytest.raises(ValueError, match="cannot be used with pretrained"):
        model.set_params(monotonic_cst=SIGNS).fit(X, y)


def test_threads_change_no_bit():
    X, y = problem(n_rows=1000)
    wide = {"hidden_layer_sizes": (128, 128), "n_networks": 1, "batch_size": 256, "max_iter": 2}
    one, three = (quick(**wide, n_threads=n).fit(X, y).predict(X) for n in (1, 3))
    assert_array_equal(one, three)
