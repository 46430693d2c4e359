"""Frames of mixed columns, as people hold them."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss

from skdnn import DNNClassifier, DNNRegressor
from tests.estimators.common import (
    assert_same_model,
    automatic,
    messy_frame,
    outputs,
    partial_fit,
    small,
)

pd = pytest.importorskip("pandas")
pytestmark = pytest.mark.filterwarnings("error")
both_tasks = pytest.mark.parametrize("kind", [DNNClassifier, DNNRegressor])
both_libraries = pytest.mark.parametrize("library", ["pandas", "polars"])


@both_tasks
def test_pandas_and_polars_give_the_same_bits(kind):
    (first, y), (second, _) = (messy_frame(name, kind) for name in ("pandas", "polars"))
    model, twin = (automatic(kind).fit(frame, y) for frame in (first, second))
    assert_same_model(model, twin, first)
    assert_array_equal(outputs(model, second), outputs(model, first))
    assert_array_equal(model.encoded_feature_names_, twin.encoded_feature_names_)


@both_tasks
@both_libraries
def test_a_frame_is_learnt_saved_and_predicted_row_by_row(kind, library):
    frame, y = messy_frame(library, kind)
    model = small(kind, max_iter=20).fit(frame, y)
    assert model.score(*messy_frame(library, kind, seed=1)) > 0.8
    assert (model.n_features_in_, list(model.feature_names_in_)) == (6, list(frame.columns))
    loaded = pickle.loads(pickle.dumps(model))
    assert_array_equal(outputs(loaded, frame[7:8]), outputs(model, frame)[7:8])


@pytest.mark.parametrize("embedding", [None, "piecewise", "periodic"])
@pytest.mark.parametrize("gains", [False, True])
def test_importances_have_one_entry_for_each_column(embedding, gains):
    frame, _ = messy_frame("pandas", n_rows=600)
    frame["blank"] = "same"
    params = {"embedding": embedding, "input_gains": gains, "alpha": 0.03, "n_networks": 2}
    for name, y in {"colour": frame.colour == "red", "size": frame["size"].isna()}.items():
        shares = small(**params, max_iter=15).fit(frame, y).feature_importances_
        assert (shares.shape, shares[-1], frame.columns[shares.argmax()]) == ((7,), 0, name)
        assert shares.sum() == pytest.approx(1)


def groups_and_coin_flips():
    """Each level has five rows, so a statistic with a row's own target would give that away."""
    rng = np.random.default_rng(0)
    levels = [f"user {i // 5}" for i in range(1000)]
    return pd.DataFrame({"user": levels, "noise": rng.normal(size=1000)}), rng.integers(
        2, size=1000
    )


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("call", ["fit", "folds", "warm start", "stream"])
def test_target_statistics_do_not_leak(call, weighted):
    frame, y = groups_and_coin_flips()
    rng = np.random.default_rng(1)
    weights = rng.choice([0, 1, 1, 1, 30], 1000).astype(float) if weighted else np.ones(1000)
    model = small(hidden_layer_sizes=(), max_iter=5, warm_start=True, batch_size=50)
    if call == "stream":
        partial_fit(model, frame, y, sample_weight=weights)
    else:
        model.set_params(early_stopping=call == "folds", n_networks=2).fit(frame, y, weights)
    for rows in np.split(rng.permutation(1000), 4) * 3 * (call in ("stream", "warm start")):
        carry_on = model.partial_fit if call == "stream" else model.fit
        carry_on(frame.iloc[rows], y[rows], sample_weight=weights[rows])
    assert "user:target" in model.encoded_feature_names_
    assert model.best_loss_ > (0.6 if weighted else 0.65)  # a coin's is 0.69
    assert -(model.best_validation_score_ or -1) > 0.6

    # The same network would see the leak, which predictions for the training rows do have.
    leaky = small(hidden_layer_sizes=()).fit(frame, y, weights).transform(frame)
    control = small(hidden_layer_sizes=(), max_iter=5, batch_size=50).fit(leaky, y, weights)
    assert control.best_loss_ < 0.62


@pytest.mark.parametrize("scoring", ["loss", "neg_log_loss"])
def test_a_validation_frame_is_encoded_as_in_prediction(scoring):
    (frame, y), (other, y_val) = messy_frame("pandas"), messy_frame("pandas", seed=1)
    model = small(scoring=scoring).fit(frame, y, X_val=other, y_val=y_val)
    expected = log_loss(y_val, model.predict_proba(other))
    assert model.validation_scores_[-1] == pytest.approx(-expected, rel=1e-5)


def test_a_category_is_known_by_its_value_and_unseen_ones_are_alike():
    frame, y = messy_frame("pandas")
    model = small().fit(frame, y)
    reordered = frame.astype({"colour": pd.CategoricalDtype(["pink", "red", "green", "blue"])})
    assert_array_equal(model.predict_proba(reordered), model.predict_proba(frame))
    first, second = (model.predict_proba(frame.assign(town=x)) for x in ("Atlantis", "Erewhon"))
    assert_array_equal(first, second)


def test_a_column_of_identifiers_changes_nothing():
    frame, y = messy_frame("pandas")
    named = frame.assign(key=[f"key-{i}" for i in range(len(y))])
    assert_allclose(
        small().fit(named, y).predict_proba(named), small().fit(frame, y).predict_proba(frame)
    )


def test_other_columns_are_refused():
    frame, y = messy_frame("pandas")
    model = small().fit(frame, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[frame.columns[::-1]])
    with pytest.raises(ValueError, match=r"Column 'size' of X.*'large'"):
        model.predict(frame.assign(size="large"))
