"""Checks a frame's column names, as scikit-learn does only for text and for some libraries."""

from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe
from sklearn.utils.validation import validate_data

from skdnn._inputs.columns.tables import labels_of
from skdnn._rules import brief

COLUMN_NAMES = ("feature_names_in_", "_column_labels")  # the attributes that hold them


def check_column_names(estimator: Any, X: Any, reset: bool, name: str) -> None:
    attributes, given = vars(estimator), labels_of(X)
    names = attributes.get("feature_names_in_")
    if not reset and names is not None and given == names.tolist():
        return  # scikit-learn's check takes longer than a row's prediction
    if given is not None and not is_pandas_dataframe(X):  # whose names are always text
        if reset:
            attributes["feature_names_in_"] = np.array(given, dtype=object)
            return
        if names is not None:
            raise _differ(given, names.tolist(), name)
    if given is not None:
        _check_labels(attributes, given, reset, name)
    try:
        validate_data(estimator, X, reset=reset, skip_check_array=True, ensure_2d=False)
    except ValueError as error:
        if name == "X":
            raise
        raise ValueError(f"In {name}: {error}") from error


def _check_labels(attributes: dict[str, Any], given: list[Any], reset: bool, name: str) -> None:
    """Labels that training never saw, as after `DataFrame(array)`, say nothing of the order."""
    labels = list(map(str, given))
    if reset and not any(isinstance(label, str) for label in given):
        attributes["_column_labels"] = labels
    fitted = attributes.get("_column_labels", labels)
    is_unlabelled = labels == list(map(str, range(len(labels)))) and set(labels) != set(fitted)
    if labels != fitted and len(labels) == len(fitted) and not is_unlabelled:
        raise _differ(labels, fitted, name)


def _differ(given: list[str], fitted: list[str], name: str) -> ValueError:
    odd = sorted(set(given) ^ set(fitted))
    return ValueError(
        f"The feature names should match those that were passed during fit, in the same order. "
        f"{name} has {brief(given)}, but fit had {brief(fitted)}."
        + (f" Only one of them has {brief(odd)}." if odd else "")
    )
