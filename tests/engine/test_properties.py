"""Random networks, inputs and sequences of calls. SKDNN_EXAMPLES sets how many of each."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import event, given, reject
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import NotFittedError

from skdnn import CNNClassifier, DNNClassifier
from skdnn._engine.kernels.contracts import LossKind
from skdnn._graph.activations import ACTIVATIONS
from skdnn._plan.training import Objective
from tests.engine import harness, oracle
from tests.engine.inputs import DTYPES, LAYOUTS, random_scaling


def one_of(*values):
    return st.sampled_from(values)


def sizes(element, fewest, most):
    return st.lists(element, min_size=fewest, max_size=most).map(tuple)


def with_geometry(axes):
    """The architecture's fields for samples with this many axes beside their channels."""
    return st.fixed_dictionaries(
        {
            "shape": st.tuples(*[st.integers(1, 40 if axes == 1 else 13)] * axes, CHANNELS),
            "filters": sizes(FILTERS, 1, 2),
            "kernel_size": one_of(3, 4, 5) | sizes(st.integers(1, 6), axes, axes),
            "strides": st.just(1) | sizes(st.integers(1, 3), axes, axes),
            "dilation": st.just(1) | sizes(st.integers(1, 3), axes, axes),
            "padding": one_of("same", "same", "same", "valid"),
            "convs_per_stage": st.integers(1, 2),
            "mlpconv_layers": one_of(0, 0, 1),
            "pooling": one_of(*harness.POOLINGS),
            "pool_size": sizes(st.integers(1, 4), axes, axes),
            "pool_stride": st.none() | sizes(st.integers(1, 4), axes, axes),
            "head": one_of("fc", "gap"),
            "random_shift": one_of(0, 0, 1, 20),
            "random_flip": st.booleans(),
        }
    )


CHANNELS = one_of(1, 2, 3, 5, 16, 17)
FILTERS = one_of(1, 2, 3, 5, 8, 9, 16, 17, 24, 33)
WIDTHS = st.integers(1, 70) | one_of(127, 128, 129, 256, 257)
ROWS = st.integers(1, 40) | one_of(1, 2, 97, 513)
GEOMETRIES = with_geometry(1) | with_geometry(2)
COMMON = st.fixed_dictionaries(
    {
        "outputs": one_of(1, 2, 3, 8, 10, 17),
        "hidden": sizes(WIDTHS, 0, 2),
        "activation": one_of(*ACTIVATIONS),
        "negative_slope": one_of(0.01, 0.0, -0.5, 2.0),
        "maxout_pieces": st.integers(2, 3),
        "batch_norm": st.booleans(),
        "dropout": one_of(0.0, 0.3),
        "seed": st.integers(0, 2**16),
    }
)
OBJECTIVES = st.builds(Objective, one_of(*LossKind), one_of(0.0, 0.1))
SCALINGS = one_of(None, "standard", "robust")


def values_of(draw, shape, seed):
    dtype = np.dtype(draw(one_of(*DTYPES)))
    X = np.random.default_rng(seed).normal(0, 1.5, shape)
    return (np.maximum(X, 0) if dtype.kind in "bu" else X).astype(dtype)


def draw_table(draw, seed):
    """The rows, and the model's options that depend on them."""
    X = values_of(draw, (draw(ROWS), draw(WIDTHS)), seed)
    is_sparse, columns = draw(one_of(False, False, True)), st.integers(0, X.shape[1] - 1)
    indicated = draw(st.none() | st.sets(columns, max_size=3).map(sorted))
    if indicated is not None and X.dtype.kind == "f":
        X[X > 2] = np.nan
    options = {
        "shape": (X.shape[1] + len(indicated or ()),),
        "scaling": random_scaling(draw(SCALINGS), X.shape[1], not is_sparse, indicated),
        "input_gains": draw(st.booleans()),
    }
    if is_sparse:
        return sparse.csr_matrix(np.where(X < 1, 0, X.astype(float))), options
    options["bins"] = draw(one_of(0, 0, 3, 48))
    options["embedded_columns"] = tuple(sorted(draw(st.sets(columns, max_size=20))))
    return LAYOUTS[draw(one_of(*LAYOUTS))](X), options


def draw_images(draw, seed):
    options = draw(GEOMETRIES)
    options["scaling"] = random_scaling(draw(SCALINGS), options["shape"][-1])
    X = values_of(draw, (draw(one_of(1, 2, 3, 5, 17)), *options["shape"]), seed)
    return LAYOUTS[draw(one_of(*LAYOUTS))](X), options


@given(st.data(), one_of(*harness.INSTRUCTION_SETS), COMMON, OBJECTIVES, st.booleans())
def test_a_random_network_matches_the_oracle_or_is_refused(data, name, common, objective, weighted):
    X, options = data.draw(one_of(draw_images, draw_table))(data.draw, common["seed"])
    try:
        with harness.using(name):
            model = harness.random_model(**common, **options)
    except ValueError as error:
        assert options["padding"] == "valid"
        assert "kernel_size" in str(error) and "larger than its" in str(error)
        event("refused")
        return
    if objective.kind.name in ("POISSON", "GAMMA", "TWEEDIE"):  # a deep stack's outputs overflow
        model.views()["coefs"][-1] /= max(1, largest_output(model, X) / 3)
    try:
        harness.check(model, X, objective, weighted)
    except harness.IllConditioned:
        reject()


def largest_output(model, X):
    arrays = oracle.arrays_of(model)
    step = harness.oracle_step(model, arrays, harness.random_examples(model, X))
    return np.abs(step.values["output"]).max()


FREE_CHANGES = [
    {"solver": "sgd"},
    {"solver": "rmsprop"},
    {"dropout": 0.0},
    {"dropout": 0.4},
    {"batch_size": 1},
    {"batch_size": 64},
    {"penalty": "l1"},
    {"n_threads": 3},
    {"warm_start": True},
    {"warm_start": False},
]
STRUCTURAL_CHANGES = [
    {"hidden_layer_sizes": (3,)},
    {"hidden_layer_sizes": (33, 2)},
    {"activation": "maxout"},
    {"batch_norm": False},
]
ACTIONS = (
    one_of("fit", "partial_fit", "partial_fit on wider rows", "pickle", "deepcopy", "assign")
    | one_of(*FREE_CHANGES)
    | one_of(*STRUCTURAL_CHANGES)
)


class Usage:
    """Uses an estimator, and knows which calls must fail."""

    def __init__(self, network, X):
        self.network, self.X, self.y = network, X, np.arange(len(X)) % 3
        self.structure = None  # the structural parameters of the fitted network

    def asked(self):
        params = self.network.get_params()
        return {name: params[name] for change in STRUCTURAL_CHANGES for name in change}

    def changed(self):
        return [name for name, value in self.asked().items() if value != self.structure[name]]

    def train(self, method, carries_on, **options):
        if carries_on and self.structure and self.changed():
            with pytest.raises(ValueError, match="|".join(self.changed())):
                method(self.X, self.y, **options)
        else:
            method(self.X, self.y, **options)
            self.structure = self.asked()

    def do(self, action):
        network = self.network
        if isinstance(action, dict):
            network.set_params(**action)
        elif action == "fit":
            self.train(network.fit, network.warm_start)
        elif action == "partial_fit":
            self.train(network.partial_fit, True, classes=[0, 1, 2])
        elif action in ("pickle", "deepcopy"):
            twin = pickle.loads(pickle.dumps(network)) if action == "pickle" else None
            self.network = twin or copy.deepcopy(network)
            if self.structure and not self.changed():
                np.testing.assert_array_equal(self.logits(), network.decision_function(self.X))
        elif self.structure and action == "assign":
            network.coefs_ = [x * 0.5 for x in network.coefs_]
        elif self.structure:
            with pytest.raises(ValueError, match="|".join(["features", "shape", *self.changed()])):
                network.partial_fit(np.repeat(self.X, 2, axis=1), self.y)

    def logits(self):
        return self.network.decision_function(self.X)

    def verify(self):
        if self.structure is None:
            with pytest.raises(NotFittedError):
                self.logits()
        elif self.changed():
            with pytest.raises(ValueError, match="|".join(self.changed())):
                self.logits()
        else:
            coefs = [x.copy() for x in self.network.coefs_]
            logits, model = self.logits(), self.network._current().model
            for shown, used in zip(coefs, model.views()["coefs"], strict=True):
                np.testing.assert_array_equal(shown, used.astype(shown.dtype))
            harness.check_outputs(model, self.X, outputs=logits)


@given(st.data(), st.booleans(), one_of(*ACTIVATIONS), sizes(ACTIONS, 1, 7))
def test_any_sequence_of_calls_leaves_a_sound_model(data, is_cnn, activation, actions):
    settings = {
        "hidden_layer_sizes": (17,),
        "activation": activation,
        "batch_norm": data.draw(st.booleans()),
        "scaling": data.draw(SCALINGS),
        "alpha": 1e-3,
        "learning_rate_init": 1e-4,
        "batch_size": 4,
        "max_iter": 2,
        "random_state": 0,
    }
    if is_cnn:
        layers = {"filters": (3,), "head": "fc", "data_format": "channels_last"}
        network, shape = CNNClassifier.textbook(**settings, **layers), (9, 4, 5, 2)
    else:
        embedding = data.draw(one_of(None, "periodic"))
        network, shape = DNNClassifier.textbook(**settings, embedding=embedding), (9, 5)
    X = LAYOUTS[data.draw(one_of(*LAYOUTS))](values_of(data.draw, shape, 0))
    usage = Usage(network, X)
    for action in (data.draw(one_of("fit", "partial_fit", "pickle")), *actions):
        usage.do(action)
        usage.verify()
