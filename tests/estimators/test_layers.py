"""Networks written out in `layers`, and the parameters that vary a plain stack."""

import dataclasses
import pickle
import re
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor
from skdnn._graph import limits
from skdnn.inspection import summary
from skdnn.layers import (
    Activation,
    BatchNorm,
    Concatenate,
    Conv,
    Dense,
    Dropout,
    GlobalPool,
    Pool,
    Residual,
)
from tests.estimators.common import assert_same_model, data, every_estimator, is_cnn, plain, small

UNIT = [Dense(8), Activation()]


def branching(kind):
    affine = Conv if is_cnn(kind) else Dense
    inner = Concatenate([[], [affine(3), BatchNorm(), Activation("tanh")]])
    return [affine(4), Residual([inner, affine(5)], shortcut=[affine(5)]), Activation()]


def nested(depth):
    return [Residual(nested(depth - 1))] if depth else [Dense(4)]


def doubled(depth):
    """A few objects that stand for 2 ** depth layers."""
    return [Residual(doubled(depth - 1))] * 2 if depth else [Activation()]


@every_estimator
@pytest.mark.parametrize("solver", ["adam", "muon", "sgd", "rmsprop", "adagrad", "lbfgs"])
def test_a_branching_network_learns(kind, solver):
    X, y = data(kind)
    model = small(kind, layers=branching(kind), solver=solver, batch_size=16, max_iter=40)
    model.set_params(weight_decay=0.0, early_stopping=False)  # or so few rows are underfitted
    assert model.fit(X, y).score(X, y) > 0.8


def test_weights_follow_the_written_order_and_a_repeated_layer_has_its_own():
    X, y = data(DNNRegressor)
    twice = Dense(3)
    body = [Dense(2), Concatenate([[twice], [], [Activation("tanh"), twice]]), Dense(5)]
    layers = [Residual(body, shortcut=[Dense(5)]), Activation()]
    model = plain(DNNRegressor, layers=layers, scaling=None).fit(X, y)

    def dense(number, x):
        return x @ model.coefs_[number] + model.intercepts_[number]

    first = dense(0, X)
    joined = np.hstack([dense(1, first), first, dense(2, np.tanh(first))])
    hidden = np.maximum(dense(3, joined) + dense(4, X), 0)
    assert_allclose(model.predict(X), dense(5, hidden)[:, 0], atol=1e-5)
    assert_allclose(model.transform(X), hidden, atol=1e-5)
    assert (model.coefs_[1] != model.coefs_[2]).all()
    for name, expected in {"dense_0": first, "concatenation_0": joined, "sum_0": hidden}.items():
        assert_allclose(model.set_params(transform_layer=name).transform(X), expected, atol=1e-5)
        assert len(model.get_feature_names_out()) == expected.shape[1]


@pytest.mark.parametrize(
    ("kind", "params", "layers"),
    [
        (DNNClassifier, {}, UNIT),
        (DNNRegressor, {"hidden_layer_sizes": ()}, []),
        (DNNClassifier, {"activation": "maxout"}, UNIT),
        (DNNRegressor, {"batch_norm": True}, [Dense(8), BatchNorm(), Activation()]),
        (
            DNNClassifier,
            {"hidden_layer_sizes": (8, 8), "residual": True},
            [Residual(UNIT, [Dense(8)]), Residual(UNIT)],
        ),
        (
            DNNClassifier,
            {"hidden_layer_sizes": (8, 5), "activation": ("tanh", "relu"), "dropout": (0.5, 0.1)},
            [Dense(8), Activation("tanh"), Dropout(0.5), Dense(5), Activation(), Dropout(0.1)],
        ),
        (CNNClassifier, {"pooling": "l2"}, [Conv(4), Activation(), Pool("l2"), *UNIT]),
        (CNNRegressor, {"pooling": None}, [Conv(4), Activation(), *UNIT]),
        (
            CNNRegressor,
            {"head": "gap", "residual": True, "convs_per_stage": 2},
            [
                Residual([Conv(4), Activation()], [Conv(4, 1)]),
                *(Residual([Conv(4), Activation()]), Pool(), GlobalPool()),
            ],
        ),
        (
            CNNClassifier,
            {"filters": (4, 3), "activation": ("elu", "tanh", "relu"), "dropout": (0.3, 0, 0)},
            [
                *(Conv(4), Activation("elu"), Pool(), Dropout(0.3)),
                *(Conv(3), Activation("tanh"), Pool(), *UNIT),
            ],
        ),
    ],
)
def test_sizes_stand_for_these_layers(kind, params, layers):
    X, y = data(kind)
    activation = "maxout" if params.get("activation") == "maxout" else "relu"
    written = plain(kind, layers=layers, activation=activation).fit(X, y)
    assert_same_model(plain(kind, **params).fit(X, y), written, X)


def test_layers_ignore_the_parameters_that_they_replace():
    X, y = data(CNNClassifier)
    replaced = {"filters": (9, 9), "head": "gap", "residual": True, "dropout": 0.5, "strides": 2}
    first, second = (
        plain(CNNClassifier, layers=[Conv(2), Pool(), *UNIT], **params).fit(X, y)
        for params in ({}, replaced | {"batch_norm": True, "pool_size": 3})
    )
    assert_same_model(first, second, X)


@pytest.mark.parametrize(("name", "value"), [("activation", ("relu",)), ("dropout", (0.1,) * 3)])
def test_a_tuple_needs_an_entry_for_each_stage_and_dense_layer(name, value):
    with pytest.raises(ValueError, match=f"{name} has {len(value)} entries, but needs 2"):
        small(CNNClassifier, **{name: value}).fit(*data(CNNClassifier))


def test_nesting_may_reach_its_limit():
    model = small(layers=nested(limits.MAX_NESTING), max_iter=1).fit(*data())
    assert [x.kind for x in summary(model).layers].count("sum") == limits.MAX_NESTING


BIG = Conv(2000)  # two of these would take 144 MB
REFUSALS = [
    ([BIG, BIG, Residual([Conv(16)])], r"layers[2] (Residual)", "6×6×16 and 6×6×2000"),
    ([BIG, BIG, Concatenate([[], [Pool()]])], "layers[2] (Concatenate)", "6×6×2000 and 3×3×2000"),
    ([BIG, BIG, Dense(8), Conv(8)], "layers[3] (Conv)", "flat vector of 8 values"),
    ([GlobalPool(), GlobalPool()], "layers[1] (GlobalPool)", "flat vector of 1 values"),
    ([Residual([], [Conv(1, 7, padding="valid")])], "layers[0].shortcut[0] (Conv)", "6×6 input"),
    ([Concatenate([[], [Pool(), Conv(0)]])], "layers[0].branches[1][1] (Conv)", "'filters'"),
    ([Residual([Conv(1, padding="causal")])], "layers[0].layers[0] (Conv)", "6×6×1 image"),
    ([Activation("misspelt")], "layers[0] (Activation)", "misspelt"),
    ([Conv(3), Pool(), Activation("maxout")], "layers[2] (Activation)", "3×3×3"),
    ([BIG, BIG, "relu"], "layers[2] is 'relu'", "no layer"),
    ([Residual([BatchNorm])], "layers[0].layers[0] is", "no layer"),
    ([Dense(2**16), Dense(2**16)], "layers[1] (Dense)", "(65536, 65536)"),
    (nested(limits.MAX_NESTING + 1), "layers[0].layers[0]", "nested too deeply"),
    (doubled(25), "layers[0].layers[0]", "10,000"),
]


@pytest.mark.parametrize(("layers", "position", "detail"), REFUSALS, ids=range(len(REFUSALS)))
def test_a_network_that_cannot_exist_is_refused_before_it_takes_memory(layers, position, detail):
    X, y = data(CNNClassifier)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=f"^{re.escape(position)}.*{re.escape(detail)}"):
            small(CNNClassifier, layers=layers).fit(X, y)
        assert tracemalloc.get_traced_memory()[1] < 20 * 2**20
    finally:
        tracemalloc.stop()


def test_a_table_takes_no_convolution():
    with pytest.raises(ValueError, match=r"layers\[0\] \(Conv\) needs a signal.*4 values"):
        small(layers=[Conv(2)]).fit(*data())


@pytest.mark.parametrize(
    "text",
    [
        "Dense(units=3)",
        "Conv(8, (3, 1), padding='valid')",
        "Residual([Conv(8), BatchNorm(), Activation()], shortcut=[Pool('max', 1)])",
        "Concatenate([[], [Dropout(0.5), GlobalPool()]])",
    ],
)
def test_a_specification_is_a_value_that_prints_as_it_was_written(text):
    layer = eval(text)
    for twin in (eval(text), pickle.loads(pickle.dumps(layer)), clone(layer, safe=False)):
        assert (twin, hash(twin), repr(twin)) == (layer, hash(layer), text)
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(layer, dataclasses.fields(layer)[0].name, 1)


def test_equality_goes_by_meaning():
    assert Conv(8) == Conv(filters=8, kernel_size=3) != Conv(8, strides=2)
    assert Residual([Dense(2)]) == Residual((Dense(2),), []) != Residual([], [Dense(2)])
    body = [Dense(2)]
    block = Residual(body)
    body.append(BatchNorm())
    assert (block, repr(block)) == (Residual([Dense(2)]), "Residual([Dense(2)])")


@every_estimator
def test_clone_pickle_and_repr(kind):
    X, y = data(kind)
    model = small(kind, layers=branching(kind)).fit(X, y)
    assert clone(model).layers == branching(kind)
    assert_same_model(clone(model).fit(X, y), model, X)
    assert_same_model(pickle.loads(pickle.dumps(model)), model, X)
    assert repr(kind(layers=UNIT)) == f"{kind.__name__}(layers=[Dense(8), Activation()])"


def test_a_grid_over_layers_and_the_activation_that_they_leave_open():
    X, _ = data(n_rows=300)
    grid = {"layers": [[], [Dense(16), Activation()]], "activation": ["identity", "relu"]}
    search = GridSearchCV(small(max_iter=40), grid, cv=2).fit(X, X[:, 0] * X[:, 1] > 0)
    assert search.best_params_ == {"layers": [Dense(16), Activation()], "activation": "relu"}


def test_a_warm_start_carries_on_but_notices_an_edited_list():
    X, y = data()
    layers = branching(DNNClassifier)
    model = plain(layers=layers, warm_start=True).fit(X, y).fit(X, y)
    assert_same_model(model, plain(layers=layers, max_iter=6).fit(X, y), X)
    layers.append(Dropout(0.1))
    with pytest.raises(ValueError, match="layers is now"):
        model.fit(X, y)


def test_transform_layer_flattens_a_map_and_leaves_predictions_alone():
    X, y = data(CNNRegressor)
    model = plain(CNNRegressor, layers=[Conv(2, 1), Activation(), Pool()], scaling=None).fit(X, y)
    before = model.predict(X)
    maps = np.maximum(X[..., None] * model.coefs_[0].ravel() + model.intercepts_[0], 0)
    model.set_params(transform_layer="convolution_0")
    assert_allclose(model.transform(X), maps.reshape(60, 72), atol=1e-6)
    assert model.get_feature_names_out()[-1] == "cnnregressor71"
    assert_array_equal(model.predict(X), before)


def test_an_unknown_transform_layer_is_answered_with_the_names():
    X, y = data()
    message = r"'transform_layer' parameter must be.*\['dense_0', 'output'\].*'dense_1'"
    with pytest.raises(ValueError, match=message):
        plain(transform_layer="dense_1").fit(X, y)
    with pytest.raises(ValueError, match=message):
        plain().fit(X, y).set_params(transform_layer="dense_1").transform(X)
