"""How rows reach the first layer: dtypes, layouts, scaling, imputation and sparse matrices."""

import numpy as np
import pytest
from scipy import sparse

from skdnn._inputs.scaling import Scaling
from skdnn._plan.prediction import NonFiniteError, predict
from tests.engine import harness, oracle
from tests.engine.harness import check, random_examples, random_model
from tests.engine.inputs import DTYPES, LAYOUTS, random_scaling

pytestmark = pytest.mark.usefixtures("instruction_set")


def read(model, X):
    return predict(model, X, np.float64, 1, target="input")


def assert_reads(model, X):
    expected = oracle.scale(model.scaling, X).reshape(X.shape[0], -1)
    np.testing.assert_allclose(read(model, X), expected, rtol=5e-7)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_in_every_layout(dtype):
    rng, dtype = np.random.default_rng(0), np.dtype(dtype)
    for shape, filters in [((19,), ()), ((3, 5, 2), (2,))]:
        if dtype.kind in "iu":
            limits = np.iinfo(dtype)
            X = rng.integers(limits.min, limits.max, (7, *shape), dtype, endpoint=True)
            X.flat[:2] = limits.min, limits.max
        else:
            X = np.maximum(0, rng.normal(0, 100, (7, *shape))).astype(dtype)
        for kind in (None, "standard", "robust"):
            model = random_model(shape, filters=filters, scaling=random_scaling(kind, shape[-1]))
            assert_reads(model, X)
            for name, lay_out in LAYOUTS.items():
                np.testing.assert_array_equal(read(model, lay_out(X)), read(model, X), name)


def test_every_finite_float16():
    X = np.arange(2**16, dtype=np.uint16).view(np.float16)
    X = X[np.isfinite(X)].reshape(-1, 16)
    np.testing.assert_array_equal(read(random_model((16,)), X), X)


@pytest.mark.parametrize("dtype", [np.longdouble, np.complex64, object, "S4"])
def test_a_dtype_that_it_cannot_decode_is_refused(dtype):
    if np.dtype(dtype) == np.float64:
        pytest.skip("longdouble is float64 here")
    with pytest.raises(ValueError, match="dtype"):
        read(random_model((3,)), np.ones((2, 3), dtype))


def test_a_sample_of_the_wrong_size_is_refused():
    with pytest.raises(ValueError, match="4 values, not 3"):
        read(random_model((3,)), np.ones((2, 4)))


def test_centring_comes_before_rounding():
    scaling = Scaling(np.array([1.7e9]), np.array([0.25]))
    X = 1.7e9 + np.arange(5.0)[:, None] / 4
    assert read(random_model((1,), scaling=scaling), X).ravel().tolist() == [0, 1, 2, 3, 4]


def test_soft_clipping_bounds_any_finite_value():
    scaling = Scaling(np.zeros(4), np.full(4, 0.1), soft_clip=True)
    X = np.array([[1e9, -1e30, 1e300, -1.7e308]])
    from_sparse = scaling.apply_to_sparse(sparse.csr_matrix(X)).toarray()
    for scaled in (read(random_model((4,), scaling=scaling), X), from_sparse):
        np.testing.assert_allclose(scaled, [[3, -3, 3, -3]], rtol=1e-6)


@pytest.mark.parametrize("kind", ["standard", "robust"])
@pytest.mark.parametrize("dtype", ["float16", "float32", ">f8"])
def test_imputation(kind, dtype):
    model = random_model((20,), 3, (5,), scaling=random_scaling(kind, 17, indicated=(0, 4, 16)))
    X = np.random.default_rng(0).normal(size=(23, 17)).astype(dtype)
    X[X > 0.5] = np.nan
    assert_reads(model, X)
    check(model, X)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("kind", [None, "standard", "robust"])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "sparse"])
def test_a_value_that_is_not_finite_is_noticed_behind_a_bounded_activation(value, kind, dtype):
    model = random_model((19,), 3, (4,), "tanh", scaling=random_scaling(kind, 19, centers=False))
    X = np.ones((5, 19), np.float64 if dtype == "sparse" else dtype)
    X[3, 18] = value
    X = sparse.csr_matrix(X) if dtype == "sparse" else X
    with pytest.raises(NonFiniteError):
        predict(model, X, np.float32, 1)
    assert np.isnan(harness.engine_gradient(model, random_examples(model, X))[0])
    harness.check_outputs(model, X[:3])


@pytest.mark.parametrize(
    ("n_rows", "inputs", "density", "hidden", "options"),
    [
        (1, 1, 1.0, (1,), {}),
        (5, 7, 0.0, (3,), {}),
        (13, 37, 0.1, (), {}),
        (29, 2503, 0.01, (33, 5), {"activation": "relu", "dropout": 0.3}),
        (530, 67, 0.05, (128,), {"activation": "prelu"}),
        (19, 31, 0.3, (9,), {"activation": "maxout", "batch_norm": True}),
    ],
    ids=str,
)
@pytest.mark.parametrize("kind", [None, "robust"])
def test_sparse_first_layer(n_rows, inputs, density, hidden, options, kind):
    scaling = random_scaling(kind, inputs, centers=False)
    model = random_model((inputs,), 2, hidden, scaling=scaling, **options)
    assert model.takes_sparse_rows
    check(model, sparse.random(n_rows, inputs, density, "csr", random_state=0), weighted=True)


def test_sparse_rows_with_missing_values():
    scaling = random_scaling("standard", 9, centers=False, indicated=(1, 8))
    X = sparse.random(21, 9, 0.5, "csr", random_state=0)
    X.data[::3] = np.nan
    check(random_model((11,), 3, (5,), scaling=scaling), X)


def test_a_model_that_centres_predicts_on_sparse_rows():
    model = random_model((9,), 3, (5,), scaling=random_scaling("standard", 9))
    harness.check_outputs(model, sparse.random(21, 9, 0.5, "csr", random_state=0))
