"""A parameter changes only its own thing, apart from the table of constraints."""

import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_classifier

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor
from skdnn.layers import Activation, Dense
from tests.estimators.common import outputs

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

SHAPES = {"table": (5,), "sparse": (30,), "signal": (40,), "channels": (20, 3), "image": (12, 12)}
CASES = [
    (kind, form)
    for form in SHAPES
    for kind in (
        (DNNClassifier, DNNRegressor)
        if form in ("table", "sparse")
        else (CNNClassifier, CNNRegressor)
    )
]
every_case = pytest.mark.parametrize(("kind", "form"), CASES)

# What each change may bring with it. This is the manual's table, written out again on purpose.
STEP = {"learning_rate_init"}
SCHEDULE = {"learning_rate", "tol", "n_iter_no_change"} | STEP
NOISE = {"dropout", "random_shift", "random_flip", "average_flips", "random_zoom"}
LINEAR = {"n_networks", "embedding", "input_gains", "linear_trend", "scaling"} | NOISE
CHANGES = [
    ({"hidden_layer_sizes": (7, 5)}, {"head"}),
    ({"hidden_layer_sizes": ()}, LINEAR),
    ({"activation": "identity"}, LINEAR),
    ({"penalty": "l1"}, {"alpha", "solver", "average_weights", "embedding", "linear_trend"} | STEP),
    (
        {"solver": "lbfgs"},
        {"n_networks", "batch_norm", "weight_decay", "average_weights"} | NOISE | SCHEDULE,
    ),
    (
        {"layers": [Dense(6), Activation()]},
        {"n_networks", "embedding", "input_gains", "linear_trend"} | STEP,
    ),
    ({"learning_rate": "constant"}, SCHEDULE),
    ({"max_iter": 201, "early_stopping": True, "n_iter_no_change": 1}, SCHEDULE),
    ({"tol": 0.01}, {"n_iter_no_change"}),
    ({"random_flip": True}, {"average_flips"}),
    ({"shuffle": False}, {"batch_norm"} | STEP),
    *(({"solver": x}, STEP) for x in ("adam", "muon", "sgd", "rmsprop")),
    *(({"batch_norm": x}, STEP) for x in (False, True)),
    *(({"validation_fraction": x}, {"early_stopping"}) for x in (0, 0.3)),
    ({"cv": 3}, {"early_stopping"}),
    ({"learning_rate_init": 0.2}, {"weight_decay"}),
    ({"scoring": None}, {"early_stopping"}),
    *(
        ({name: value}, set())
        for name, values in {
            "activation": ["gelu", "maxout", "prelu"],
            "alpha": [1e-6, 0.1],
            "weight_decay": [0.0],
            "dropout": [0.0, 0.3],
            "residual": [True],
            "monotonic_cst": [{0: 1}],
            "n_networks": [1, 3],
            "scaling": [None, "standard"],
            "embedding": [None],
            "input_gains": [False, True],
            "output_init_scale": [1.0],
            "average_weights": [False, True],
            "batch_size": [24],
            "max_iter": [3],
            "learning_rate_init": [0.002],
            "early_stopping": [False, True],
            "calibrate": [False],
            "label_smoothing": [0.2],
            "filters": [(6,), (4, 6, 6, 8)],
            "kernel_size": [2],
            "strides": [2],
            "dilation": [2],
            "convs_per_stage": [2],
            "mlpconv_layers": [1],
            "pooling": ["average", None],
            "pool_size": [3],
            "pool_stride": [1],
            "pool_first": [False],
            "unpooled_stages": [()],
            "first_stride": [2],
            "multiscale": [False, True],
            "head": ["fc", "gap"],
            "random_shift": [0, 3],
            "random_zoom": [0.1],
        }.items()
        for value in values
    ),
]


def problem(kind, form, n_rows=110):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, *SHAPES[form]))
    X = X * (rng.random(X.shape) < 0.3) if form == "sparse" else X
    y = X.reshape(n_rows, -1)[:, :3].sum(axis=1)
    return sparse.csr_matrix(X) if form == "sparse" else X, y > 0 if is_classifier(kind()) else y


def fit(kind, form, **params):
    return kind(**{"max_iter": 2, "random_state": 0} | params).fit(*problem(kind, form))


default = functools.cache(fit)


def changes_for(kind):
    return [change for change in CHANGES if change[0].keys() <= kind().get_params().keys()]


def assert_same_bits(first, second, X):
    assert first.resolved_params_ == second.resolved_params_
    assert_array_equal(outputs(first, X), outputs(second, X))


@every_case
def test_passing_back_any_one_resolved_value_gives_the_same_bits(kind, form):
    model, (X, _) = default(kind, form), problem(kind, form)
    for name, value in model.resolved_params_.items():
        assert_same_bits(fit(kind, form, **{name: value}), model, X)
    assert_same_bits(fit(kind, form, **model.resolved_params_), model, X)


@every_case
def test_so_does_passing_back_the_number_of_epochs(kind, form):
    X, y = problem(kind, form, 30)
    model = kind(random_state=0).fit(X, y)
    again = clone(model).set_params(max_iter=model.resolved_params_["max_iter"])
    assert_same_bits(again.fit(X, y), model, X)


@settings(max_examples=40)
@given(data=st.data())
def test_passing_back_holds_beside_any_other_change(data):
    kind, form = data.draw(st.sampled_from(CASES))
    params, _ = data.draw(st.sampled_from(changes_for(kind)))
    model = fit(kind, form, **params)
    name, value = data.draw(st.sampled_from(list(model.resolved_params_.items())))
    assert_same_bits(fit(kind, form, **params | {name: value}), model, problem(kind, form)[0])


@every_case
def test_a_change_moves_no_other_parameter_but_by_a_constraint(kind, form):
    before = default(kind, form).resolved_params_
    for params, allowed in changes_for(kind):
        after = fit(kind, form, **params).resolved_params_
        moved = {name for name in before.keys() & after.keys() if before[name] != after[name]}
        assert moved <= allowed | params.keys(), params
        assert all(after[name] == params[name] for name in params.keys() & after.keys())


@pytest.mark.parametrize("kind", [CNNClassifier, CNNRegressor])
@pytest.mark.parametrize(
    "params",
    [
        {"pool_size": (2, 2)},
        {"pool_stride": 2},
        {"kernel_size": [3, 3]},
        {"strides": (1, 1), "residual": False},
        {"penalty": None},
    ],
    ids=str,
)
def test_another_spelling_gives_the_same_bits(kind, params):
    X, _ = problem(kind, "image")
    assert_array_equal(outputs(fit(kind, "image", **params), X), outputs(default(kind, "image"), X))


@every_case
def test_a_tiny_alpha_gives_nearly_the_model_that_none_gives(kind, form):
    X, _ = problem(kind, form)
    penalised = fit(kind, form, alpha=1e-9)
    assert_allclose(outputs(penalised, X), outputs(default(kind, form), X), atol=0.05)


@every_case
def test_the_textbook_estimator_is_only_a_set_of_parameter_values(kind, form):
    X, y = problem(kind, form)
    model = kind.textbook(max_iter=2, random_state=0).fit(X, y)
    assert_same_bits(kind(**model.get_params()).fit(X, y), model, X)
    switched_on = {name for name, value in model.resolved_params_.items() if value is True}
    assert not switched_on and model.validation_scores_ is None
    assert len(model.coefs_) == model.n_layers_ - 1
