"""A whole model: its inputs, and a walk through any pipelines, column transformers and searches.

Steps are converted one at a time. Given them all, skl2onnx would rename the user's columns, and
could not pass text or dates on to a network.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from sklearn.base import is_classifier, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

from skdnn._inputs.tables import encoder_of
from skdnn._io.onnx.feeds import check_as_predict_does, feed, give_numbers, give_to_network
from skdnn._io.onnx.foreign import add_foreign_prediction, add_foreign_transform, give_to_foreign
from skdnn._io.onnx.inputs import add_inputs_like, add_inputs_of, open_rows
from skdnn._io.onnx.network import add_prediction, add_transform
from skdnn._io.onnx.preprocessors import PREPROCESSORS
from skdnn._io.onnx.tables import Field, fields_from, join
from skdnn._io.onnx.writer import Writer


def export(estimator: Any, X: Any) -> onnx.ModelProto:
    writer, fields, last, _ = _add_front(estimator, X)
    if _is_network(last):
        add_prediction(writer, fields, last._fitted_state())
    else:
        add_foreign_prediction(writer, fields, last)
    return writer.to_model(type(_unwrap(estimator)).__name__)


def read_inputs(estimator: Any, X: Any) -> dict[str, np.ndarray]:
    """The same walk, up to the last step, settles what each input holds."""
    writer, fields, last, X = _add_front(estimator, X)
    if _is_network(last):
        give_to_network(fields, last._fitted_state())
    else:
        give_to_foreign(fields, last)
    if _is_network(first := _steps(estimator)[0]):
        first._check_feature_names(X)
        if encoder_of((fitted := first._fitted_state()).reader):
            check_as_predict_does(fitted, X)
    return feed(list(writer.inputs.values()), X)


def _add_front(estimator: Any, X: Any) -> tuple[Writer, list[Field], Any, Any]:
    """The graph of all steps but the last, what it gives that step, the step, and X as read."""
    estimator = _unwrap(estimator)
    if not (_is_network(estimator) or isinstance(estimator, Pipeline)):
        raise TypeError(
            f"Export takes one of skdnn's four estimators, a pipeline, or a search over either; "
            f"got {type(estimator).__name__}."
        )
    if X is None and isinstance(estimator, Pipeline):
        raise TypeError("A pipeline's inputs follow from a row: call to_onnx(pipeline, X[:1]).")
    first, *_ = *front, last = _steps(estimator) or [estimator]
    if not (is_classifier(last) or is_regressor(last)):
        raise TypeError(
            f"The pipeline must end in a classifier or a regressor; got {type(last).__name__}."
        )
    check_is_fitted(last)
    writer, outputs = Writer(), ("label", "probabilities") if is_classifier(last) else ("variable",)
    if _is_network(first) and (not front or first._takes_maps):
        names = getattr(first, "feature_names_in_", None)
        fields = add_inputs_of(writer, first._fitted_state(), names, outputs)
    else:
        fields = add_inputs_like(writer, X := open_rows(X, first), first, outputs)
    return writer, _add_steps(writer, fields, front), last, X


def _is_network(step: Any) -> bool:
    return hasattr(step, "_fitted_state")  # the estimators import this package


def _unwrap(step: Any) -> Any:
    if isinstance(step, FrozenEstimator):
        return _unwrap(step.estimator)
    if not (hasattr(step, "refit") and hasattr(step, "estimator")):
        return step
    check_is_fitted(step)
    if not hasattr(step, "best_estimator_"):
        raise ValueError(f"This {type(step).__name__} has refit=False, so it holds no model.")
    return _unwrap(step.best_estimator_)


def _steps(step: Any) -> list[Any]:
    """The steps that do something, in order, with nested pipelines opened."""
    step = _unwrap(step)
    if isinstance(step, Pipeline):
        return [inner for _, child in step.steps for inner in _steps(child)]
    is_identity = isinstance(step, FunctionTransformer) and step.func is None
    return [] if is_identity or step in (None, "passthrough") else [step]


def _add_steps(writer: Writer, fields: list[Field], steps: Sequence[Any]) -> list[Field]:
    for step in steps:
        if _is_network(step):
            fitted = step._fitted_state()
            fields = add_transform(writer, fields, fitted, step._transformed_node(fitted))
        elif isinstance(step, ColumnTransformer | FeatureUnion):
            fields = _add_branches(writer, fields, step)
        elif isinstance(step, SelectorMixin):
            fields = [fields[j] for j in step.get_support(indices=True)]
        elif type(step) in PREPROCESSORS:
            fields = PREPROCESSORS[type(step)](writer, fields, step)
        else:
            fields = add_foreign_transform(writer, fields, step)
    return fields


def _positions(step: ColumnTransformer, columns: Any) -> list[int]:
    """Of the columns that a fitted branch selects by names, numbers, a slice or a mask."""
    places = {name: place for place, name in enumerate(getattr(step, "feature_names_in_", ()))}
    if isinstance(columns, slice):
        start, stop = columns.start, columns.stop
        if isinstance(start, str) or isinstance(stop, str):  # then it includes its end
            columns = slice(places.get(start), None if stop is None else places[stop] + 1)
    else:
        columns = [places[x] if isinstance(x, str) else x for x in np.atleast_1d(columns).tolist()]
    return np.arange(step.n_features_in_)[columns].tolist()


def _add_branches(writer: Writer, fields: list[Field], step: Any) -> list[Field]:
    if isinstance(step, FeatureUnion):
        branches = [(name, branch, fields) for name, branch in step.transformer_list]
    else:
        branches = [
            (name, branch, [fields[j] for j in _positions(step, columns)])
            for name, branch, columns in step.transformers_
        ]
    joined: list[Field] = []
    for name, branch, chosen in branches:
        if branch == "drop" or not chosen:
            continue
        result = _add_steps(writer, chosen, _steps(branch))
        if (weight := (step.transformer_weights or {}).get(name)) is not None:
            give_numbers(result, step)
            x = writer.add("Mul", join(writer, result, np.float64), writer.double(weight))
            result = fields_from(result, x, len(result))
        joined += result
    return joined
