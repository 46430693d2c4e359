"""Each of a pipeline's steps agrees with scikit-learn in ONNX, or is refused by name."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    PowerTransformer,
    RobustScaler,
    StandardScaler,
)

from skdnn import DNNClassifier, DNNRegressor, onnx_inputs, to_onnx
from skdnn._io.onnx.foreign import CLASSIFIERS, REGRESSORS, TRANSFORMERS
from tests.export.networks import (
    LABELS,
    N_ROWS,
    VALUES,
    mixed_frame,
    samples,
    small,
    table_with_gaps,
)
from tests.export.runtime import assert_agrees, input_types

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

DAYS = 20240301.0 + np.arange(N_ROWS)


def before_network(*steps, **params):
    return make_pipeline(*steps, small(DNNRegressor, missing_values="impute", **params))


@pytest.mark.parametrize(
    "step",
    [
        StandardScaler(with_mean=False),
        StandardScaler(with_std=False),
        RobustScaler(unit_variance=True),
        RobustScaler(with_centering=False, with_scaling=False),
        MinMaxScaler((-2, 3), clip=True),
        MaxAbsScaler(),
        SimpleImputer(add_indicator=True),
        SimpleImputer(strategy="median", keep_empty_features=True),
        SimpleImputer(strategy="constant", fill_value=-1, add_indicator=True),
        VarianceThreshold(1),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_numbers_with_gaps(step):
    X = table_with_gaps().astype(float)
    X[:, 1] = np.nan if isinstance(step, SimpleImputer) else X[:, 1]
    pipeline = before_network(step).fit(X, VALUES)
    assert_agrees(pipeline, 1.5 * np.roll(X, 1, axis=1))


@pytest.mark.parametrize(("seen", "unseen"), [(None, "None"), ("None", None), (np.nan, "nan")])
def test_a_gap_is_not_taken_for_the_text_that_spells_it(seen, unseen):
    X = pd.DataFrame({"a": ["some", seen] * (N_ROWS // 2)}, dtype=object)
    pipeline = before_network(OneHotEncoder(handle_unknown="ignore")).fit(X, VALUES)
    assert_agrees(pipeline, pd.DataFrame({"a": ["some", seen, unseen]}, dtype=object))


def test_a_number_that_marks_gaps():
    X = np.nan_to_num(table_with_gaps().astype(float), nan=-999.9)
    assert_agrees(before_network(SimpleImputer(missing_values=-999.9)).fit(X, VALUES), X)


@pytest.mark.parametrize(
    "step",
    [
        *(kind() for kind in TRANSFORMERS),
        PCA(2, whiten=True),
        PolynomialFeatures((2, 3), include_bias=False),
    ],
    ids=repr,
)
def test_other_transformers(step):
    X = samples(3).astype(float)
    X[0] = 0
    assert_agrees(before_network(step).fit(X, VALUES), X)


@pytest.mark.parametrize("is_simple", [True, False])
@pytest.mark.parametrize("kind", [*CLASSIFIERS, *REGRESSORS], ids=lambda x: x.__name__)
def test_linear_models(kind, is_simple):
    X, last = samples(3), kind(**{"Cs": [1], "cv": 2} if "Cs" in kind().get_params() else {})
    y = X[:, 0].argsort().argsort() * (3 - is_simple) // N_ROWS
    y = y if is_classifier(last) else 4.0 * (X[:, 0] if is_simple else X[:, :2])
    assert_agrees(make_pipeline(StandardScaler(), last).fit(X, y), X)


@pytest.mark.parametrize(
    "steps",
    [[StandardScaler()], [MinMaxScaler()], [SimpleImputer(), MaxAbsScaler()], [PCA()]],
    ids=repr,
)
def test_long_numbers_keep_their_digits_through_a_pipeline(steps):
    X = np.c_[DAYS, samples()]
    pipeline = before_network(*steps).fit(X, VALUES)
    assert input_types(to_onnx(pipeline, X[:1])) == {"X": np.float64}
    assert_agrees(pipeline, X)


@pytest.mark.parametrize(
    "encoder",
    [
        OneHotEncoder(handle_unknown="ignore"),
        OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=4, drop="first"),
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan),
        OrdinalEncoder(
            handle_unknown="use_encoded_value",
            unknown_value=-1,
            encoded_missing_value=-2,
            max_categories=3,
        ),
    ],
    ids=["one-hot", "infrequent", "ordinal", "options"],
)
def test_encoders_heed_gaps_rare_levels_and_new_ones(encoder):
    def frame(text, number):
        columns = {
            "none": ["a", "b", "a", None, text, "a", "b", "c"],
            "nan": ["é", np.nan, text, "é", "z", "z"],
            "code": [20240301, 20240302, np.nan, number],
            "share": [0.1, 0.2, number],
            "flag": [True, False, True, np.nan],
        }
        rows = {
            name: pd.Series(x * (N_ROWS // len(x)), dtype=object) for name, x in columns.items()
        }
        return pd.DataFrame(rows).astype({"code": float, "share": float})

    pipeline = before_network(encoder).fit(frame("d", 7), VALUES)
    assert_agrees(pipeline, pd.concat([frame("d", 7), frame("A", 20240303)]))


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32, str])
def test_encoder_of_an_array(dtype):
    X = np.c_[LABELS / 0.7, LABELS > 1].astype(dtype)
    pipeline = before_network(OneHotEncoder(handle_unknown="ignore", drop="if_binary"))
    assert_agrees(pipeline.fit(X, VALUES), np.r_[X, X[:, ::-1]])


def test_an_imputer_of_text_beside_numbers():
    X = mixed_frame()[["size", "colour", "count", "town"]]
    imputer = SimpleImputer(strategy="most_frequent", add_indicator=True)
    assert_agrees(before_network(imputer.set_output(transform="pandas")).fit(X, VALUES), X)


def test_columns_are_found_by_name_and_typed_by_their_steps():
    X = mixed_frame()
    columns = make_column_transformer(
        (StandardScaler(), ["size"]), (OneHotEncoder(handle_unknown="ignore"), ["colour"])
    )
    pipeline = before_network(columns).fit(X, VALUES)
    new = X.assign(size=None, extra=1).iloc[:, ::-1]
    types = {name: x.dtype for name, x in onnx_inputs(pipeline, new).items()}
    assert types == input_types(to_onnx(pipeline, X[:1]))
    assert_agrees(pipeline, new)


DOCUMENTS = np.array(["Oak tree, TREE", "the elm a café", "ash_2 tree's oak", "", "x"] * 5)[:N_ROWS]
NEW_DOCUMENTS = np.array(["oaké éelm tree", "ELM-oak\nash_2", "«oak»", "?"])


@pytest.mark.parametrize(
    "step",
    [
        TfidfVectorizer(stop_words=["the", "café"]),
        TfidfVectorizer(lowercase=False, use_idf=False, norm="l1"),
        CountVectorizer(lowercase=False),
    ],
    ids=repr,
)
def test_documents(step):
    pipeline, new = before_network(step).fit(DOCUMENTS, VALUES), [*DOCUMENTS, *NEW_DOCUMENTS]
    assert_agrees(pipeline, new)
    columns = make_column_transformer((clone(step), "text"))
    pipeline = before_network(columns).fit(pd.DataFrame({"text": DOCUMENTS}), VALUES)
    assert_agrees(pipeline, pd.DataFrame({"text": new}))


@pytest.mark.parametrize(
    ("step", "X", "message"),
    [
        (FunctionTransformer(np.abs), samples(2), "cannot convert FunctionTransformer"),
        (PowerTransformer(), table_with_gaps(), "cannot convert PowerTransformer"),
        (TfidfVectorizer(), DOCUMENTS, "TfidfVectorizer with lowercase=True and the term 'café'"),
        (TfidfVectorizer(sublinear_tf=True), DOCUMENTS, "TfidfVectorizer with this sublinear_tf"),
        (StandardScaler(), mixed_frame()[["sold"]].bfill(), "reads the dates or times in 'sold'"),
        (OneHotEncoder(), pd.DataFrame({"id": 2**60 + LABELS}), "categories in 'id'"),
        (
            OneHotEncoder(),
            pd.DataFrame({"a": ["None", None] * (N_ROWS // 2)}, dtype=object),
            "'a' may hold both None and the text 'None'",
        ),
    ],
    ids=["function", "power", "accents", "sublinear", "date", "long code", "two gaps"],
)
def test_step_that_would_be_wrong_is_refused(step, X, message):
    pipeline = before_network(step).fit(X, VALUES)
    for function in (to_onnx, onnx_inputs):
        with pytest.raises(ValueError, match=message):
            function(pipeline, X[:1])


def test_last_step_that_rounding_could_tip_is_refused():
    pipeline = make_pipeline(small(DNNClassifier), RandomForestClassifier(2)).fit(
        samples(2), LABELS
    )
    with pytest.raises(ValueError, match="cannot convert RandomForestClassifier"):
        to_onnx(pipeline, samples(2))
