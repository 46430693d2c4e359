"""Each system for raw frames and text: skdnn as it is, and the peers with the help they need."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler

from benchmarks.accuracy import models

QUANTILES = [0.1, 0.9]
REGRESSIONS = ("regression", "intervals")
BOOSTING_CATEGORIES = 255  # the most that HistGradientBoosting takes; the rarest share one


def build(system: str, task: str, X: Any, seed: int, params: dict[str, Any]) -> Any:
    """An unfitted model for the columns of `X`. Of skdnn's `params`, boosting takes constraints."""
    regression = task in REGRESSIONS
    if system in models.SKDNN_BUILDS:
        loss = {"loss": "quantile", "quantile": QUANTILES} if task == "intervals" else {}
        return models.build(system, "classification", regression, seed, loss | params)
    if task == "text":
        return LogisticRegression(C=10, max_iter=1_000)
    kind, text = "Regressor" if regression else "Classifier", text_columns(X)
    if system == "catboost":
        steps = [catboost(kind, text, seed)]
    elif system == "lightgbm":
        as_categories = FunctionTransformer(lambda X: X.astype(dict.fromkeys(text, "category")))
        steps = [as_categories, models.build(system, task, regression, seed, {})]
    elif system in ("linear", "tfidf"):
        ridge, logistic = RidgeCV(np.logspace(-2, 4, 13)), LogisticRegression(max_iter=1_000)
        impute = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        encoder = _encoder(one_hot, text, make_pipeline(impute, StandardScaler()))
        if system == "tfidf":
            prose = [name for name in text if X[name].str.split().str.len().mean() >= 2]
            encoder.transformers += [(f"words of {name}", _tf_idf(), name) for name in prose]
            logistic.set_params(C=3)
        steps = [encoder, ridge if regression else logistic]
    else:
        ordinal = OrdinalEncoder(
            handle_unknown="use_encoded_value",
            unknown_value=np.nan,
            max_categories=BOOSTING_CATEGORIES,
        )
        signs, order = params.get("monotonic_cst"), sorted(X, key=lambda name: name not in text)
        model = getattr(ensemble, "HistGradientBoosting" + kind)(
            categorical_features=np.arange(X.shape[1]) < len(text),
            monotonic_cst=signs and [signs.get(name, 0) for name in order],
            random_state=seed,
        )
        steps = [_encoder(ordinal, text), Quantiles(model) if task == "intervals" else model]
    return make_pipeline(FunctionTransformer(tidy), *steps)


def catboost(kind: str, text: list[str], seed: int) -> Any:
    import catboost

    return getattr(catboost, "CatBoost" + kind)(
        cat_features=text, random_seed=seed, thread_count=1, verbose=0, allow_writing_files=False
    )


def text_columns(X: pd.DataFrame) -> list[str]:
    return [name for name in X if X[name].dtype.kind not in "biufM"]


def tidy(X: pd.DataFrame) -> pd.DataFrame:
    """Gaps in text become a level of their own, dates elapsed days, and the rest floats."""
    text = text_columns(X)

    def convert(column: pd.Series) -> pd.Series:
        if column.name in text:
            return column.astype(object).fillna("(missing)").astype(str)
        if column.dtype.kind == "M":
            return (column - pd.Timestamp(0, tz=column.dt.tz)) / pd.Timedelta(days=1)
        return column.astype(float)

    return pd.DataFrame({name: convert(X[name]) for name in X})


def _tf_idf() -> Any:
    analysers = ("word", (1, 2)), ("char_wb", (3, 4))
    return make_union(
        *(
            TfidfVectorizer(analyzer=analyser, ngram_range=lengths, min_df=2, sublinear_tf=True)
            for analyser, lengths in analysers
        )
    )


def _encoder(for_text: Any, text: list[str], for_numbers: Any = "passthrough") -> ColumnTransformer:
    return make_column_transformer((for_text, text), remainder=for_numbers)


class Quantiles(BaseEstimator):
    """A copy of the model for each of QUANTILES."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Quantiles":
        self.models_ = [
            clone(self.model).set_params(loss="quantile", quantile=q).fit(X, y) for q in QUANTILES
        ]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([model.predict(X) for model in self.models_])
