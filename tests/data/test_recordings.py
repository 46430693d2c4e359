"""Signals as people hold them give the model that plain arrays give."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from skdnn import CNNClassifier, CNNRegressor
from tests.estimators.common import outputs, small
from tests.export.runtime import run

pytestmark = pytest.mark.filterwarnings("error")

NAMES = ["x", "y", "z", "roll", "pitch", "yaw"]
y = np.arange(24) % 2
RNG = np.random.default_rng(0)
UNEQUAL = [RNG.normal(label, 1, (RNG.integers(8, 40), 6)) for label in y]
EQUAL = [RNG.normal(label, 1, (10, 6)) for label in y]


def frames(X, make=pd.DataFrame, order=slice(None)):
    return [make(dict(zip(NAMES[order], x.T[order], strict=True))) for x in X]


def nested(X, make=pd.DataFrame, cell=list):
    return make({name: [cell(x[:, j]) for x in X] for j, name in enumerate(NAMES)})


def padded(X, width=45):
    return np.array([np.pad(x, ((0, width - len(x)), (0, 0)), constant_values=np.nan) for x in X])


HOLDERS = {
    "pandas frames": frames,
    "polars frames": lambda X: frames(X, pl.DataFrame),
    "pyarrow tables": lambda X: frames(X, pa.table),
    "nullable frames": lambda X: [x.astype("Float64") for x in frames(X)],
    "unnamed frames": lambda X: list(map(pd.DataFrame, X)),
    "frames in two orders": lambda X: frames(X[:9]) + frames(X[9:], order=slice(None, None, -1)),
    "series in cells": lambda X: nested(X, cell=pd.Series),
    "arrays in cells": lambda X: nested(X, cell=np.array),
    "polars lists": lambda X: nested(X, pl.DataFrame),
    "pyarrow lists": lambda X: nested(X, pa.table),
    "trailing NaN": padded,
    "trailing NaN, channels first": lambda X: padded(X).transpose(0, 2, 1),
    "trailing mask": lambda X: np.ma.masked_invalid(padded(X)),
    "trailing NaN in a list": lambda X: list(padded(X)),
    "trailing NaN in frames": lambda X: frames(padded(X)),
}


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("X", [UNEQUAL, EQUAL], ids=["unequal", "equal"])
def test_each_holder_gives_the_same_model(holder, X):
    held, estimator = HOLDERS[holder](X), small(CNNRegressor, max_iter=1)
    expected = clone(estimator).set_params(conv_dims=1).fit(X, y, X_val=X, y_val=y)
    found = pickle.loads(pickle.dumps(estimator.fit(held, y, X_val=held, y_val=y)))
    assert_array_equal(found.predict(held), expected.predict(X))
    assert found.resolved_params_["conv_dims"] == 1


@pytest.mark.parametrize("hold", [np.asarray, pd.DataFrame, np.ndarray.tolist], ids=repr)
def test_rows_of_one_channel_may_end_in_nan(hold):
    X, held = [x[:, 0] for x in UNEQUAL], hold(padded(UNEQUAL, 64)[..., 0])
    expected = small(CNNClassifier, scoring="accuracy").fit(X, y)
    found = clone(expected).fit(held, y)
    for model, rows in [(found, held), (found, X), (expected, held)]:
        assert_array_equal(outputs(model, rows), outputs(expected, X))


def test_a_model_of_equal_signals_takes_padded_ones():
    estimator = small(CNNClassifier, conv_dims=1).fit(EQUAL, y)
    cut = [x[: 6 + i % 5] for i, x in enumerate(EQUAL)]
    assert_array_equal(outputs(estimator, padded(cut, 10)), outputs(estimator, cut))


def test_an_export_ignores_what_was_always_padding():
    X = padded(EQUAL).astype(np.float32)
    estimator = small(CNNRegressor).fit(X, y)
    assert run(estimator, X)["variable"][:, 0] == pytest.approx(estimator.predict(X), abs=1e-5)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("X", [UNEQUAL, EQUAL], ids=["unequal", "equal"])
def test_channels_are_matched_by_name(make, X):
    estimator = pickle.loads(pickle.dumps(small(CNNClassifier).fit(frames(X, make), y)))
    swapped = frames(X, make, slice(None, None, -1))
    assert_array_equal(outputs(estimator, swapped), outputs(estimator, X))
    with pytest.raises(ValueError, match=r"Signal 2 of X has the columns \['y', .*channels are"):
        estimator.predict([*swapped[:2], *frames(X, make, slice(1, None))])


def test_nested_columns_must_keep_their_order():
    X = nested(UNEQUAL)
    with pytest.raises(ValueError, match="feature names"):
        small(CNNClassifier).fit(X, y).predict(X[NAMES[::-1]])


def test_faults_are_named():
    estimator, X = small(CNNClassifier), padded(UNEQUAL)
    X[3, 2, 1] = np.nan
    with pytest.raises(ValueError, match="In signal 3 of X: position 2 contains NaN"):
        estimator.fit(X, y)
    with pytest.raises(ValueError, match=r"row 0 of X .*one length.*'age': \(\)"):
        estimator.fit(nested(UNEQUAL).assign(age=30), y)
    with pytest.raises(ValueError, match="Column 'site' of signal 0 of X"):
        estimator.fit([x.assign(site="north") for x in frames(UNEQUAL)], y)
    with pytest.raises(ValueError, match="a signal of length 9, but the network takes only 10"):
        small(CNNRegressor).fit(frames(EQUAL), y).predict(frames([EQUAL[0][1:]]))


def test_a_row_for_each_time_step_is_refused():
    long = pd.concat(frames(UNEQUAL), keys=range(24))
    for X in (long, long.reset_index(), long.to_numpy()):
        with pytest.raises(ValueError, match="long format, with a row for each time step"):
            small(CNNClassifier).fit(X, y)
    with pytest.raises(ValueError, match="a row for each time step"):
        small(CNNClassifier).fit(UNEQUAL, y).predict(long.to_numpy())


def test_one_bare_sample_is_refused():
    signals = [x[:, 0] for x in UNEQUAL]
    estimator, column = small(CNNClassifier).fit(signals, y), signals[0][:, None]
    for bare in (column, column.tolist(), pd.DataFrame(column), UNEQUAL[0][:, :3]):
        with pytest.raises(ValueError, match=r"If a row is a time step, pass a list"):
            estimator.predict(bare)
    photos = RNG.random((24, 8, 8, 3))
    with pytest.raises(ValueError, match=r"Put a single sample in a list, as \[X\]"):
        small(CNNClassifier).fit(photos, y).predict(photos[0])
