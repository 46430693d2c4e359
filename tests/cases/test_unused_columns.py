"""A wide sparse X gets weights only for the columns that it uses, and no user need know."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_selection import SelectFromModel

from skdnn import DNNClassifier, DNNRegressor
from skdnn.inspection import layer_report, summary
from skdnn.layers import Activation, Dense, Dropout
from tests.cases.common import network
from tests.estimators.common import assert_same_model, plain, with_value

WIDTH = 5000


def documents(first=0, n_rows=60):
    """Forty words from `first` on, of which the first ten count."""
    counts = np.random.default_rng(first).poisson(0.3, (n_rows, 40)).astype(float)
    X = np.zeros((n_rows, WIDTH))
    X[:, first::125] = counts
    return sparse.csr_array(X), counts[:, :10].sum(axis=1)


X, y = documents(7)
X_NEW, Y_NEW = documents(3)
BOTH = sparse.vstack([X, X_NEW], format="csr")


def fitted(**params):
    return plain(DNNRegressor, **{"scaling": "max_abs"} | params).fit(X, y)


def by_hand(model, X):
    hidden = np.maximum(X.toarray() / model.scale_ @ model.coefs_[0] + model.intercepts_[0], 0)
    outputs = hidden @ model.coefs_[1] + model.intercepts_[1]
    return (outputs * model.target_scale_ + model.target_center_)[:, 0]


def test_the_attributes_have_every_column_and_explain_the_predictions():
    model = fitted()
    before = model.predict(BOTH)
    assert (model.n_features_in_, model.coefs_[0].shape) == (WIDTH, (WIDTH, 8))
    assert_allclose(by_hand(model, BOTH), before, atol=1e-5)
    assert_allclose(model.predict(BOTH), before, atol=1e-5)
    assert_array_equal(np.flatnonzero(model.feature_importances_), np.unique(X.indices))


def edit_in_place(model):
    model.coefs_[0][3] = 1


def assign_an_array(model):
    model.coefs_[0] = model.coefs_[0] + 0.01


def assign_before_reading(model):
    model.coefs_ = [np.full((WIDTH, 8), 0.1), np.ones((8, 1))]


def edit_the_scale(model):
    model.scale_[7] = 50


@pytest.mark.parametrize(
    "edit", [edit_in_place, assign_an_array, assign_before_reading, edit_the_scale]
)
def test_an_edit_takes_effect_and_is_kept(edit):
    model = fitted()
    before = model.predict(BOTH)
    edit(model)
    twins = pickle.loads(pickle.dumps(model)), copy.deepcopy(model)
    after = model.predict(BOTH)
    assert abs(after - before).max() > 0.01
    assert_allclose(after, by_hand(model, BOTH), atol=1e-4)
    for twin in (*twins, model.set_params(learning_rate_init=1e-9).partial_fit(X, y)):
        assert_allclose(twin.predict(BOTH), after, atol=1e-4)


def test_reading_the_weights_changes_neither_the_pickle_nor_later_training():
    read, unread = fitted(), fitted()
    assert len(read.coefs_) == 2
    assert len(pickle.dumps(read)) < 1.1 * len(pickle.dumps(unread)) < 4 * 8 * WIDTH
    assert_same_model(read.partial_fit(X_NEW, Y_NEW), unread.partial_fit(X_NEW, Y_NEW), BOTH)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"n_networks": 2, "solver": "muon"},
        {"hidden_layer_sizes": ()},
        {"hidden_layer_sizes": (8, 8), "residual": True, "batch_norm": True, "dropout": 0.1},
        {"activation": "maxout", "scaling": "standard"},
        {"hidden_layer_sizes": "auto", "layers": [Dense(8), Activation(), Dropout(0.1)]},
        {"solver": "lbfgs"},
    ],
    ids=str,
)
@pytest.mark.parametrize("is_dense", [False, True])
def test_a_warm_start_learns_new_columns(params, is_dense):
    model = fitted(**params)
    assert np.ptp(model.predict(X_NEW)) == 0
    model.set_params(warm_start=True, max_iter=40).fit(
        X_NEW.toarray() if is_dense else X_NEW, Y_NEW
    )
    assert pickle.loads(pickle.dumps(model)).score(X_NEW, Y_NEW) > 0.5


def test_a_stream_learns_new_columns_and_keeps_the_old():
    model = network(DNNClassifier, batch_size=16, learning_rate_init=0.01)
    for rows, counts in [(X, y), (X_NEW, Y_NEW)] * 15:
        model.partial_fit(rows, counts > 2, classes=[False, True])
    assert model.score(BOTH, np.r_[y, Y_NEW] > 2) > 0.9


def test_dense_rows_are_predicted_and_checked_alike():
    model = fitted(missing_values="error")
    assert_allclose(model.predict(BOTH.toarray()), model.predict(BOTH), atol=1e-5)
    for column in (132, 133):  # used, and not
        gappy = with_value(X.toarray(), (0, column), np.nan)
        for call in (model.score, model.partial_fit):
            with pytest.raises(ValueError, match=f"NaN, in column {column}"):
                call(gappy, y)
    with pytest.raises(ValueError, match=f"expecting {WIDTH} features"):
        model.predict(X[:, np.unique(X.indices)])


def test_gaps_are_filled_and_flagged():
    gappy = sparse.csr_array(with_value(X.toarray(), (np.s_[:9], 132), np.nan))
    model = plain(DNNRegressor, missing_values="impute").fit(gappy, y)
    before = model.predict(gappy)
    model.set_params(learning_rate_init=1e-9).partial_fit(X_NEW, Y_NEW)
    assert model.indicator_columns_.tolist() == [132]
    assert (model.medians_.shape, len(model.coefs_[0])) == ((WIDTH,), WIDTH + 1)
    for twin in (model, pickle.loads(pickle.dumps(model))):
        assert_allclose(twin.predict(gappy), before, atol=1e-4)


@pytest.mark.parametrize("validation", [{}, {"X_val": X, "y_val": y}], ids=["split", "given"])
def test_a_scorer_sees_every_column_and_the_present_weights(validation):
    def scorer(model, rows, targets):
        assert rows.shape[1] == WIDTH
        assert_allclose(model.predict(BOTH), by_hand(model, BOTH), atol=1e-5)
        return model.score(rows, targets)

    models = [
        plain(DNNRegressor, scaling="max_abs", early_stopping=True, scoring=x)
        for x in (scorer, "r2")
    ]
    first, second = (model.fit(X, y, **validation).validation_scores_ for model in models)
    assert_allclose(first, second, atol=1e-5)
    assert len(set(first)) == 3


def test_a_callback_s_model_has_every_column():
    from tests.cases.test_callbacks import Collector  # it skips an older scikit-learn

    collector = Collector()
    plain(DNNRegressor, scaling="max_abs").set_callbacks(collector).fit(X, y)
    assert_same_model(collector.models[0], fitted(max_iter=1), BOTH)


def test_inspection_and_selection_work():
    model = fitted()
    assert "dense" in str(summary(model)).lower()
    assert str(layer_report(model, BOTH, np.r_[y, Y_NEW]))
    assert model.transform(BOTH).shape == (120, 8)
    selector = SelectFromModel(model, prefit=True, threshold=1e-9)
    assert_array_equal(selector.get_support(indices=True), np.unique(X.indices))
