"""The steps that skl2onnx is known to convert faithfully, copied into the graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from sklearn.base import is_classifier
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import (
    ElasticNet,
    Lasso,
    LinearRegression,
    LogisticRegression,
    LogisticRegressionCV,
    Ridge,
    RidgeCV,
)
from sklearn.preprocessing import Normalizer

from skdnn._io.onnx.feeds import give_documents, give_numbers
from skdnn._io.onnx.precision import is_far, output_dtype, widen
from skdnn._io.onnx.tables import Field, fields_from, join
from skdnn._io.onnx.writer import OPSETS, Writer

TRANSFORMERS = PCA, TruncatedSVD, Normalizer, KMeans, MiniBatchKMeans
VECTORIZERS = CountVectorizer, TfidfVectorizer
REGRESSORS = LinearRegression, Ridge, RidgeCV, Lasso, ElasticNet
CLASSIFIERS = LogisticRegression, LogisticRegressionCV
# With any other value of these, ONNX finds other terms or weighs them differently.
AT_DEFAULT = (
    *("input", "analyzer", "preprocessor", "tokenizer", "token_pattern", "strip_accents"),
    *("ngram_range", "binary", "sublinear_tf"),
)
# Python's words in every script. The locale "C" is on every machine, and lowers only ASCII.
TEXT_OPTIONS = {"tokenexp": r"[\pL\pN_]{2,}", "locale": "C"}


def add_foreign_transform(writer: Writer, fields: Sequence[Field], step: Any) -> list[Field]:
    name, _ = _convert(writer, fields, step)[-1]  # a clusterer gives its labels first
    # None of them takes NaN, so one here is 0 / 0 or the root of a distance rounded below zero.
    x = writer.cast(name, np.float64)
    x = writer.add("Where", writer.add("IsNaN", x), writer.double(0), x)
    return fields_from(fields, x, len(step.get_feature_names_out()))


def add_foreign_prediction(writer: Writer, fields: Sequence[Field], step: Any) -> None:
    (x, first), *others = _convert(writer, fields, step)
    if is_classifier(step):
        element = first.type.tensor_type.elem_type
        writer.add_output("label", x, (), onnx.helper.tensor_dtype_to_np_dtype(element))
        ((x, _),) = others
        writer.add_output("probabilities", writer.cast(x, np.float32), step.classes_.shape)
        return
    dtype, shape = output_dtype(step.intercept_, abs(step.coef_).sum(-1)), step.coef_.shape[:-1]
    x = writer.add("Reshape", x, writer.integer([-1, *(shape or (1,))]))
    writer.add_output("variable", writer.cast(x, dtype), shape or (1,), dtype)


def give_to_foreign(fields: Sequence[Field], step: Any) -> None:
    if type(step) not in (*TRANSFORMERS, *VECTORIZERS, *REGRESSORS, *CLASSIFIERS):
        raise ValueError(
            f"to_onnx cannot convert {type(step).__name__}: no ONNX form of it is known to agree "
            f"with scikit-learn. Use another step, or apply it yourself and export the steps "
            f"that follow it, such as pipeline[1:]."
        )
    if isinstance(step, VECTORIZERS):
        _check_vectorizer(step)
        give_documents(fields[0])
    else:
        give_numbers(fields, step)
        widen(fields, _needs_float64(step))


def _check_vectorizer(step: Any) -> None:
    defaults = type(step)().get_params()
    odd = [f"this {x}" for x in AT_DEFAULT if getattr(step, x, None) != defaults.get(x)]
    if step.lowercase:
        odd += [f"lowercase=True and the term {x!r}" for x in step.vocabulary_ if not x.isascii()]
    if odd:
        raise ValueError(
            f"to_onnx cannot convert {type(step).__name__} with {odd[0]}, since ONNX would count "
            f"the terms differently."
        )


def _needs_float64(step: Any) -> Any:
    """Whether it subtracts much more than it leaves, for each column or for all."""
    if isinstance(step, PCA):  # a later step may scale each component
        is_real = step.explained_variance_ratio_ > 1e-12
        gains = abs(step.components_[is_real]).T / np.sqrt(step.explained_variance_[is_real])
        return is_far(step.mean_ * gains.max(axis=1, initial=0), 1)
    if hasattr(step, "cluster_centers_"):
        return is_far(step.cluster_centers_[0], np.ptp(step.cluster_centers_, axis=0).max())
    if hasattr(step, "intercept_"):
        return is_far(step.intercept_, 1 if is_classifier(step) else abs(step.coef_).sum(-1)).any()
    return False


def _convert(
    writer: Writer, fields: Sequence[Field], step: Any
) -> list[tuple[str, onnx.ValueInfoProto]]:
    give_to_foreign(fields, step)
    try:
        from skl2onnx import convert_sklearn
        from skl2onnx.common.data_types import DoubleTensorType, StringTensorType
    except ImportError as error:
        raise ImportError(
            f"to_onnx needs the skl2onnx package for {type(step).__name__}: pip install skl2onnx"
        ) from error
    is_text = isinstance(step, VECTORIZERS)
    x = join(writer, fields, object if is_text else np.float64)
    types = [("input", (StringTensorType if is_text else DoubleTensorType)([None, len(fields)]))]
    options = TEXT_OPTIONS if is_text else {"zipmap": False} if is_classifier(step) else {}
    try:
        model = convert_sklearn(
            step, "step", types, target_opset=dict(OPSETS), options={id(step): dict(options)}
        )
    except (RuntimeError, NameError, TypeError, ValueError) as error:
        raise ValueError(f"skl2onnx cannot convert {type(step).__name__}: {error}") from error
    return list(zip(writer.add_model(model, [x]), model.graph.output, strict=True))
