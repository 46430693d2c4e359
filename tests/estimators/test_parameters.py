"""Every parameter is checked, and has its effect."""

import inspect
from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor
from skdnn._engine import machine
from skdnn.layers import Activation, Dense
from tests.estimators.common import (
    ESTIMATORS,
    all_weights,
    assert_same_model,
    automatic,
    data,
    every_estimator,
    is_cnn,
    outputs,
    plain,
    small,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

TRAINED = object()  # stands for a network of the same kind that has learnt other rows
PLATEAU = {"tol": 9, "n_iter_no_change": 1, "max_iter": 6}
# For each parameter: a value other than the plain network's, and settings under which it applies.
EFFECTS = {
    "hidden_layer_sizes": ((8, 8), {}),
    "activation": ("tanh", {}),
    "negative_slope": (0.3, {"activation": "leaky_relu"}),
    "rrelu_bounds": ((0.4, 0.6), {"activation": "rrelu"}),
    "maxout_pieces": (3, {"activation": "maxout"}),
    "penalty": ("l1", {"alpha": 0.01}),
    "alpha": (0.01, {}),
    "l1_ratio": (0.9, {"penalty": "elasticnet", "alpha": 0.01}),
    "weight_decay": (0.1, {}),
    "cv": (2, {"early_stopping": True}),
    "dropout": (0.3, {}),
    "batch_norm": (True, {}),
    "label_smoothing": (0.1, {}),
    "class_weight": ({0: 3}, {}),
    "scaling": ("robust", {}),
    "solver": ("rmsprop", {}),
    "learning_rate": ("cosine", {}),
    "learning_rate_init": (0.02, {}),
    "momentum": (0.5, {"solver": "sgd"}),
    "nesterovs_momentum": (False, {"solver": "sgd"}),
    "power_t": (0.1, {"learning_rate": "invscaling"}),
    "beta_1": (0.5, {}),
    "beta_2": (0.5, {}),
    "epsilon": (0.1, {}),
    "max_fun": (2, {"solver": "lbfgs", "max_iter": 10}),
    "shuffle": (False, {}),
    "batch_size": (7, {}),
    "max_iter": (4, {}),
    "tol": (None, PLATEAU),
    "n_iter_no_change": (2, PLATEAU),
    "early_stopping": (True, {}),
    "validation_fraction": (0.5, {"early_stopping": True}),
    "scoring": (lambda model, X, y: -model.score(X, y), {"early_stopping": True, "max_iter": 15}),
    "warm_start": (True, {}),
    "random_state": (1, {}),
    "precision": ("bfloat16", {"hidden_layer_sizes": (64, 64), "batch_size": 60}),
    "embedding": ("periodic", {}),
    "input_gains": (True, {}),
    "linear_trend": (True, {}),
    "categorical_features": ([3], {}),
    "monotonic_cst": ([-1, 0, 0, 0], {}),
    "layers": ([Dense(5), Activation()], {}),
    "residual": (True, {}),
    "n_networks": (2, {}),
    "output_init_scale": (0.1, {}),
    "average_weights": (True, {"max_iter": 30}),
    "calibrate": (True, {"early_stopping": True}),
    "quantile": (0.9, {"loss": "quantile"}),
    "power": (1.2, {"loss": "tweedie"}),
    "filters": ((4, 4), {}),
    "kernel_size": ((3, 1), {}),
    "strides": (2, {}),
    "dilation": (2, {}),
    "padding": ("valid", {}),
    "convs_per_stage": (2, {}),
    "mlpconv_layers": (1, {}),
    "pooling": ("average", {}),
    "pool_size": (3, {}),
    "pool_stride": (1, {}),
    "pool_first": (True, {"pooling": "average"}),
    "unpooled_stages": ((1,), {"filters": (4, 4)}),
    "first_stride": (2, {}),
    "multiscale": (True, {}),
    "head": ("gap", {}),
    "input_shape": ((4, 9), {}),
    "conv_dims": (1, {}),
    "data_format": ("channels_first", {"conv_dims": 1}),
    "random_shift": (1, {}),
    "random_flip": (True, {}),
    "random_rotation": (20, {}),
    "random_zoom": (0.2, {}),
    "average_flips": (True, {}),
    "image_size": (8, {}),
    "pretrained": (TRAINED, {}),
    "freeze": ("all", {"pretrained": TRAINED}),
}
# missing_values turns an error into a model, which the tests of scaling show. Those of layers
# show what transform_layer does to transform, and those of text what text_features does.
WITHOUT_EFFECT = {"text_features", "n_threads", "verbose", "missing_values", "transform_layer"}
EVERY_PARAMETER = [(kind, name) for kind in ESTIMATORS for name in kind().get_params()]


@pytest.mark.parametrize(
    ("kind", "name"), [x for x in EVERY_PARAMETER if x[1] not in WITHOUT_EFFECT]
)
def test_a_parameter_changes_the_model_when_it_applies(kind, name):
    if name == "precision" and not machine.active.has_bfloat16:
        pytest.skip("this processor has no bfloat16")
    loss = "huber" if kind in (DNNRegressor, CNNRegressor) else "squared_error"
    value, context = (loss, {}) if name == "loss" else EFFECTS[name]
    X, y = data(kind, n_classes=2 if name == "monotonic_cst" else 3)
    y = np.exp(y) if name == "power" else y
    before, after = plain(kind, **context), plain(kind, **context | {name: value})
    for model in (before, after):
        if model.pretrained is TRAINED:
            model.set_params(pretrained=FrozenEstimator(plain(kind).fit(*data(kind, seed=1))))
    first, second = (outputs(model.fit(X, y).fit(X, y), X) for model in (before, after))
    assert abs(first - second).max() > 1e-6


@pytest.mark.parametrize(("kind", "name"), EVERY_PARAMETER)
def test_a_bad_value_is_an_error_that_names_the_parameter(kind, name):
    X, y = data(kind)
    for value in ("misspelt", float("nan"), [None], np.ones((2, 2))):
        is_a_name = name == "pretrained" and isinstance(value, str)
        message = (
            "'misspelt' (is no folder|would be a network)"
            if is_a_name
            else f"'{name}' parameter must be"
        )
        with pytest.raises(ValueError, match=message):
            small(kind, **{name: value}).fit(X, y)


@pytest.mark.parametrize(
    "params",
    [
        {"hidden_layer_sizes": (4, 0)},
        {"hidden_layer_sizes": 4.0},
        {"dropout": 1},
        {"alpha": -1},
        {"max_iter": 0},
        {"batch_size": True},
        {"rrelu_bounds": (0.5, 0.2)},
        {"weight_decay": 100},
        {"loss": "huber"},
        {"validation_fraction": 1},
    ],
    ids=str,
)
def test_a_value_out_of_range_is_named(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        small(**params).fit(*data())


@pytest.mark.parametrize(
    "params",
    [
        {"penalty": "l1"},
        {"penalty": "elasticnet"},
        {"dropout": 0.1},
        {"activation": "rrelu"},
        {"random_shift": 1},
        {"random_flip": True},
        {"random_rotation": 10},
        {"random_zoom": 0.1},
        {"weight_decay": 0.1},
        {"average_weights": True},
    ],
    ids=str,
)
def test_lbfgs_says_why_it_refuses(params):
    with pytest.raises(
        ValueError, match=f"'lbfgs' cannot be used with {next(iter(params))}.*which"
    ):
        small(CNNClassifier, solver="lbfgs", alpha=0.1, **params).fit(*data(CNNClassifier))


def test_muon_says_why_it_refuses_an_l1_term():
    with pytest.raises(ValueError, match="'muon' cannot be used with penalty='l1', which"):
        small(solver="muon", penalty="l1", alpha=0.1).fit(*data())


DEFAULT_NETWORKS = [
    *product([DNNClassifier, DNNRegressor], ["table", "sparse"]),
    *product([CNNClassifier, CNNRegressor], ["signal", "image"]),
]
every_default_network = pytest.mark.parametrize(("kind", "form"), DEFAULT_NETWORKS)


def data_of(kind, form):
    X, y = data(kind, shape={"signal": (16,), "image": (4, 4)}.get(form))
    return csr_array(X) if form == "sparse" else X, y


@every_default_network
def test_each_activation_pooling_and_head_gives_another_default_network(kind, form):
    X, y = data_of(kind, form)
    choices = {"activation": ["relu", "tanh", "maxout"]}
    if is_cnn(kind):
        choices |= {"pooling": ["max", "average", "l2", None], "head": ["fc", "gap"]}
    for name, values in choices.items():
        results = [outputs(automatic(kind, **{name: x}).fit(X, y), X) for x in values]
        assert all(abs(a - b).max() > 1e-5 for a, b in combinations(results, 2)), name


@every_default_network
def test_l2_shrinks_a_default_network_and_l1_gives_it_exact_zeros(kind, form):
    X, y = data_of(kind, form)
    free, l2, l1 = (
        automatic(kind, max_iter=15, n_networks=2, **x).fit(X, y).coefs_
        for x in ({}, {"alpha": 0.3}, {"alpha": 0.03, "penalty": "l1"})
    )
    free, l2, l1 = (np.concatenate([w.ravel() for w in x]) for x in (free, l2, l1))
    assert np.linalg.norm(l2) < 0.9 * np.linalg.norm(free)
    assert np.mean(l1 == 0) > 0.2 > 20 * np.mean(l2 == 0)


def test_l1_needs_no_alpha_to_give_exact_zeros():
    model = automatic(penalty="l1", max_iter=30).fit(*data())
    assert all((weights == 0).any() for weights in model.coefs_)


@every_estimator
def test_lbfgs_turns_automatic_noise_off(kind):
    resolved = automatic(kind, solver="lbfgs").fit(*data(kind)).resolved_params_
    assert resolved["dropout"] == resolved.get("random_shift", 0) == 0


@pytest.mark.parametrize(
    ("context", "params"),
    [
        ({}, {"negative_slope": 0.5, "rrelu_bounds": (0, 0.9), "maxout_pieces": 5}),
        ({}, {"power_t": 2, "max_fun": 1}),
        ({"solver": "adam"}, {"momentum": 0.1}),
        ({}, {"validation_fraction": 0.0}),
        ({}, {"n_threads": 3}),
        ({"penalty": None}, {"alpha": 1, "l1_ratio": 1}),
        ({"head": "gap"}, {"hidden_layer_sizes": (3, 3)}),
        ({"pooling": None}, {"pool_size": 5, "pool_stride": 3}),
        ({"activation": "sigmoid"}, {"activation": "logistic"}),
        ({}, {"filters": [4, 4], "kernel_size": [3, 3], "pool_size": (2, 2), "pool_stride": 2}),
        ({"hidden_layer_sizes": 8}, {"hidden_layer_sizes": np.array([8])}),
        (
            {"filters": (4,)},
            {"filters": np.int8(4), "shuffle": np.True_, "random_state": np.uint8(0)},
        ),
        ({"dropout": 0.25}, {"dropout": np.float32(0.25), "activation": np.str_("relu")}),
    ],
)
def test_settings_that_mean_the_same_give_the_same_model(context, params):
    X, y = data(CNNClassifier)
    first, second = (small(CNNClassifier, **x).fit(X, y) for x in (context, context | params))
    assert_same_model(first, second, X)


@every_estimator
def test_only_two_parameters_are_positional(kind):
    parameters = inspect.signature(kind).parameters.values()
    names = [x.name for x in parameters if x.kind is not x.KEYWORD_ONLY]
    first = "hidden_layer_sizes" if kind in (DNNClassifier, DNNRegressor) else "filters"
    assert names == [first, "activation"]


@every_estimator
def test_resolved_params_repeat_the_fit(kind):
    X, y = data(kind)
    model = automatic(kind).fit(X, y)
    automatic_names = {name for name, value in model.get_params().items() if value == "auto"}
    idle_in_a_cnn = {"scoring", "validation_fraction", "calibrate", "hidden_layer_sizes"}
    unused = idle_in_a_cnn if is_cnn(kind) else set()
    assert automatic_names - unused <= set(model.resolved_params_)
    assert "auto" not in model.resolved_params_.values()
    assert_same_model(model, clone(model).set_params(**model.resolved_params_).fit(X, y), X)


@pytest.mark.parametrize("shape", [(30,), (6, 6)])
def test_hidden_layer_sizes_make_an_automatic_head_fully_connected(shape):
    model = automatic(CNNClassifier, hidden_layer_sizes=7).fit(*data(shape=shape))
    assert model.resolved_params_["head"] == "fc"
    assert model.coefs_[-2].shape[1] == 7


@pytest.mark.parametrize(
    ("kind", "params"),
    [
        (DNNRegressor, {"activation": "identity"}),
        (DNNRegressor, {"hidden_layer_sizes": ()}),
        (CNNRegressor, {"activation": "identity", "pooling": "average"}),
    ],
)
def test_asking_for_a_linear_model_gives_one(kind, params):
    X, y = data(kind)
    predict = automatic(kind, **params).fit(X, y).predict
    a, b = 5 * X[:30], X[30:]
    assert_allclose(predict((a + b) / 2), (predict(a) + predict(b)) / 2, atol=1e-4)


@every_estimator
@pytest.mark.parametrize("seed", [int, np.random.RandomState, np.random.default_rng])
def test_random_state_alone_decides(kind, seed):
    X, y = data(kind)
    models = []
    for global_seed in (1, 2):
        np.random.seed(global_seed)
        models.append(automatic(kind, random_state=seed(3), early_stopping=True).fit(X, y))
    assert_same_model(*models, X)


def test_no_seed_gives_a_new_model_and_leaves_numpy_s_state_alone():
    np.random.seed(0)
    first, second = (automatic(random_state=None, early_stopping=True).fit(*data()) for _ in "12")
    assert np.random.rand() == np.random.RandomState(0).rand()
    assert (all_weights(first) != all_weights(second)).any()
