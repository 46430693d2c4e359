"""Runs an exported model in ONNX Runtime."""

from datetime import time

import numpy as np
import onnx
import onnxruntime
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier

from skdnn import onnx_inputs, to_onnx

DTYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(string)": object}


def open_session(model):
    onnx.checker.check_model(model, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def input_types(model):
    return {x.name: DTYPES[x.type] for x in open_session(model).get_inputs()}


def in_seconds(column):
    if isinstance(column.iloc[0], time):
        column = pd.to_timedelta(column.astype(str))
    if column.dtype.kind == "M":
        column = column.dt.tz_localize(None) - pd.Timestamp("1970-01-01")
    return column.dt.total_seconds()


def feed(session, X):
    """By hand, as the manual's table says."""
    inputs = session.get_inputs()
    if [x.name for x in inputs] == ["X"] and inputs[0].shape[1:] == list(X.shape[1:]):
        return {"X": np.asarray(X, DTYPES[inputs[0].type])}
    columns = {}
    for x, (_, column) in zip(inputs, pd.DataFrame(X).items(), strict=True):
        column = in_seconds(column) if DTYPES[x.type] is np.float64 else column
        columns[x.name] = column.to_numpy(DTYPES[x.type], na_value=np.nan)[:, None]
    return columns


def run(estimator, X):
    session = open_session(to_onnx(estimator, X[:1]))
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, onnx_inputs(estimator, X)), strict=True))


def assert_agrees(estimator, X, dtype=np.float32, atol=1e-5):
    results = run(estimator, X)
    if is_classifier(estimator):
        assert list(results) == ["label", "probabilities"]
        assert_array_equal(results["label"], estimator.predict(X))
        found, expected = results["probabilities"], estimator.predict_proba(X)
    else:
        assert list(results) == ["variable"]
        found, expected = results["variable"], estimator.predict(X)
        expected = expected.reshape(len(expected), -1)
    assert (found.dtype, found.shape) == (dtype, expected.shape)
    assert_allclose(found, expected, rtol=0, atol=atol, equal_nan=False)
    assert len(found) == 1 or np.ptp(expected, axis=0).max() > 10 * atol, "a constant would agree"
