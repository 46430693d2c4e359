"""A damaged state is refused with one clear error, before it takes memory or reaches the engine."""

import copy
import functools
import tracemalloc

import numpy as np
import pytest

from skdnn._io.saving import FORMAT_VERSION, VERSION_KEY
from skdnn._rules import brief
from tests.export.networks import ALL_CASES, outputs
from tests.export.test_saving import trained

DAMAGED = "truncated or inconsistent"
# A default CNN has many entries, and none of a kind that the other cases lack.
each_case = pytest.mark.parametrize(
    "name", [x for x in ALL_CASES if not x.startswith(("default_signal", "default_image"))]
)


@functools.cache
def intact_state(name):
    return trained(name)[0].__getstate__()


def state_of(name):
    return copy.deepcopy(intact_state(name))


@pytest.fixture
def peak_bytes(name):
    intact_state(name)  # training is not to be counted
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


def load(name, state):
    estimator = object.__new__(type(ALL_CASES[name][0]))
    estimator.__setstate__(state)
    return estimator


def test_newer_version_is_refused():
    with pytest.raises(ValueError, match=f"version {FORMAT_VERSION + 1} by a newer skdnn"):
        load("table_regressor", {VERSION_KEY: FORMAT_VERSION + 1, "anything": "at all"})


def paths_in(value, path=()):
    """The path to each entry of nested dicts and lists."""
    keys = value if type(value) is dict else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield (*path, key)
        yield from paths_in(value[key], (*path, key))


def follow(state, path):
    return functools.reduce(lambda value, key: value[key], path, state)


def accepts(name, state, path, change, use=lambda estimator: None):
    """Whether the state loads with the entry at `path` changed or, given None, deleted."""
    *route, key = path
    parent = follow(state, route)
    intact = copy.copy(parent)
    if change is None:
        del parent[key]
    else:
        parent[key] = change(parent[key])
    try:
        use(load(name, state))
    except ValueError as error:
        assert DAMAGED in str(error), path
        return False
    finally:
        parent.clear()
        (parent.update if type(parent) is dict else parent.extend)(intact)
    return True


@each_case
def test_missing_entry_is_refused(name):
    state = state_of(name)
    # A model fitted on an array has no names. Without those or "_fitted", a state is unfitted.
    optional = {"feature_names_in_", "loss_curve_", "plain_loss_curve_", "validation_scores_"}
    paths = [(key,) for key in state if key != "_fitted" or "feature_names_in_" in state]
    paths += paths_in(state["_fitted"], ("_fitted",))
    paths = [path for path in paths if not optional & {*path}]
    assert [path for path in paths if accepts(name, state, path, None)] == []
    load(name, state)


@pytest.mark.parametrize(
    "change", [lambda x: x[:-1], lambda x: x[None]], ids=["short", "extra axis"]
)
@each_case
def test_array_of_the_wrong_shape_is_refused(name, change):
    state = state_of(name)
    paths = [x for x in paths_in(state) if isinstance(follow(state, x), np.ndarray)]
    assert len(paths) > 15
    paths = [path for path in paths if follow(state, path).size]
    assert [path for path in paths if accepts(name, state, path, change)] == []


def find(state, path):
    """The container and key at a path of words. In a list, a word is a position or a kind."""
    parent, key = {"": state}, ""
    for word in path.split():
        parent, key = parent[key], word
        if type(parent) is list:
            kinds = [item.get("kind") if type(item) is dict else None for item in parent]
            key = int(word) if word.isdigit() else kinds.index(word)
    assert type(parent) is list or key in parent, "the format has no such entry"
    return parent, key


NODES, COLUMNS = "_fitted graph nodes", "_fitted reader encoder columns"


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("table_classifier", VERSION_KEY, 0),
        ("table_classifier", VERSION_KEY, "1"),
        ("table_classifier", "_fitted", None),
        ("table_classifier", "_fitted targets out_activation_", "exp"),
        ("table_classifier", "_fitted params batch_norm", "auto"),
        ("table_classifier", f"{NODES} activation function", "relu"),
        ("table_classifier", f"{NODES} periodic_embedding columns", (0, 0, 3, 4)),
        ("table_classifier", f"{NODES} periodic_embedding columns", (0, 1, 3, 99)),
        ("table_classifier", f"{NODES} dense units", 30_000_000),
        ("table_classifier", "_fitted reader width", 2**31 - 1),
        ("table_classifier", "_fitted scaling indicated", np.array([0, 5])),
        ("table_classifier", "_fitted scaling medians", None),
        ("table_classifier", "_fitted scaling scale", np.zeros(5)),
        ("table_classifier", "_fitted arrays batch_norm_variances 0", -np.ones(17)),
        ("table_classifier", "_fitted arrays embedding_gains 0", np.full(4, np.nan)),
        ("table_classifier", "_fitted solver steps", -1),
        ("table_multilabel", "_fitted targets out_activation_", "softmax"),
        ("table_multilabel", f"{NODES} activation function", "prelu"),
        ("table_regressor", "_fitted targets out_activation_", "exp"),
        ("table_regressor", "_fitted targets target_scale_", np.array([1, np.inf])),
        ("table_regressor", "_fitted params loss", "log_loss"),
        ("table_regressor", f"{NODES} maxout pieces", 7),
        ("image_classifier", "_fitted reader channels_first", False),
        ("image_classifier", "_fitted reader given", (2, 9, 9)),
        ("image_classifier", f"{NODES} pooling padding", ((9, 9), (0, 0))),
        ("signal_regressor", f"{NODES} convolution strides", (1, 0)),
        ("signal_regressor", f"{NODES} convolution padding", ((0, 0), (2**30, 0))),
        ("branching_table", f"{NODES} sum inputs", ("input", "dense_0")),
        ("branching_table", f"{NODES} dense inputs", ("output",)),
        ("branching_table", f"{NODES} concatenation name", "dense_0"),
        ("branching_table", f"{NODES} activation kind", "node"),
        ("branching_table", NODES, []),
        ("branching_table", "layers 0 skdnn.layers", "__builtins__"),
        ("branching_images", "_fitted params n_networks", 1000),
        ("branching_images", "_fitted graph input", (2**15, 2**15, 2)),
        ("mixed_bag", "feature_names_in_", np.array(["a"], dtype=object)),
        ("mixed_bag", "_fitted reader encoder", None),
        ("mixed_bag", f"{NODES} piecewise_embedding edges", ((0.0, 1.0),)),
        ("mixed_bag", f"{COLUMNS} 0 0 kind", "text"),
        ("mixed_bag", f"{COLUMNS} 3 0 shares", np.zeros(99)),
        ("mixed_bag", f"{COLUMNS} 3 0 shares", np.zeros(1)),
        ("mixed_bag", f"{COLUMNS} 3 0 levels bounds", np.array([0, 2**40])),
        ("mixed_bag", f"{COLUMNS} 3 0 levels utf8", np.full(18, 255, np.uint8)),
        ("mixed_bag", f"{COLUMNS} 4 0 statistics", None),
        ("mixed_bag", f"{COLUMNS} 6 0 parts", ["elapsed", "weekday", "month", "hour"]),
        ("mixed_bag", f"{COLUMNS} 6 0 zone", "Europe/Atlantis"),
        ("quantiles_with_trend", "_fitted params quantile", (0.1, 0.9)),
        ("quantiles_with_trend", "_fitted params linear_trend", False),
        ("quantiles_with_trend", "_fitted targets trend_center_", np.zeros(3)),
    ],
)
def test_inconsistent_state_is_refused(name, path, value, peak_bytes):
    state = state_of(name)
    parent, key = find(state, path)
    parent[key] = value
    with pytest.raises(ValueError, match=DAMAGED):
        load(name, state)
    assert peak_bytes() < 10**7


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("value", [None, -1, 2**31 - 1, 10**400, np.nan, "x", (), {}], ids=brief)
@pytest.mark.parametrize("name", ["quantiles_with_trend", "mixed_bag", "branching_images"])
def test_any_wrong_value_is_refused_or_gives_a_model_that_works(name, value, peak_bytes):
    state, (_, X, _) = state_of(name), ALL_CASES[name]
    parts = ("graph", "reader", "scaling", "solver", "targets")
    paths = [path for path in paths_in(state) if path[0] == "_fitted" and {*path[1:2]} & {*parts}]
    works = functools.partial(outputs, X=X[:2])
    accepted = [path for path in paths if accepts(name, state, path, lambda _: value, works)]
    assert len(accepted) < len(paths) / 5
    assert peak_bytes() < 10**7


@pytest.mark.parametrize("column", [0, -1])
def test_edges_that_are_cut_short_are_refused(column):
    state = state_of("mixed_bag")
    node, key = find(state, f"{NODES} piecewise_embedding edges")
    node[key] = list(node[key])
    node[key][column] = node[key][column][:-1]
    with pytest.raises(ValueError, match=f"{DAMAGED}: the edges"):
        load("mixed_bag", state)


def test_none_in_a_counter_is_refused():
    state = state_of(name := "mixed_bag")
    state["_fitted"]["solver"] |= {"settled_loss": 0.5, "recent_loss": 0.5}
    paths = [x for x in paths_in(state) if {"solver", "history"} & {*x[1:2]} and len(x) > 2]
    paths = [x for x in paths if follow(state, x) is not None and "validation" not in x[2]]
    assert len(paths) > 10
    assert [path for path in paths if accepts(name, state, path, lambda _: None)] == []
