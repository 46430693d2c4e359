"""Checks class labels, numbers them and weighs them."""

from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, issparse
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from skdnn._data.arrays import has_several_columns, open_row_values
from skdnn._inputs.samples import canonical
from skdnn._rules import brief


def check_labels(y: Any, name: str) -> Any:
    """One label a row, or an indicator matrix, which may hold NaN and stays sparse if it is."""
    if issparse(y) and y.ndim == 2 and y.shape[1] > 1:
        y = canonical(csr_matrix(y, copy=True))
        y.eliminate_zeros()
        if (y.data != 1).any():
            raise _not_multilabel(y, name)
        return y
    y = open_row_values(y, name, may_have_gaps=True)
    assert_all_finite(y, allow_nan=has_several_columns(y), input_name=name)
    if has_several_columns(y):
        if y.dtype.kind not in "biuf" or not ((y == 0) | (y == 1) | (y != y)).all():
            raise _not_multilabel(y, name)
        return y
    y = column_or_1d(y, warn=True)
    if y.dtype.kind not in "biuU":
        check_classification_targets(y)
    return y


def _not_multilabel(y: Any, name: str) -> ValueError:
    return ValueError(
        f"{name} has {y.shape[1]} columns, so it is multilabel and must hold only 0 and 1. "
        f"For several multiclass targets, use sklearn.multioutput.MultiOutputClassifier."
    )


def check_classes(classes: Any) -> np.ndarray:
    classes = list(classes) if isinstance(classes, set | frozenset) else classes
    classes = open_row_values(classes, "classes")
    assert_all_finite(classes, input_name="classes")
    return np.unique(classes)


def number_labels(y: np.ndarray, classes: np.ndarray, name: str) -> np.ndarray:
    labels, codes = np.unique(y, return_inverse=True)
    numbers = {label: number for number, label in enumerate(classes.tolist())}
    if unknown := [label for label in labels.tolist() if label not in numbers]:
        raise _unknown_labels(name, unknown, classes)
    return np.array([numbers[label] for label in labels.tolist()])[codes]


def given_class_weights(class_weight: dict[Any, Any], classes: np.ndarray) -> np.ndarray:
    """A fold may lack a class, so an unknown key is an error only if some class has no weight."""
    labels = classes.tolist()
    known = set(labels)
    unknown = [label for label in class_weight if label not in known]
    if unknown and any(label not in class_weight for label in labels):
        raise _unknown_labels("class_weight", unknown, classes)
    weights = [class_weight.get(label, 1.0) for label in labels]
    if not all(isinstance(weight, Real) and 0 <= float(weight) < np.inf for weight in weights):
        raise ValueError(
            f"class_weight must hold finite numbers, none negative; got {brief(weights)}."
        )
    return np.array(weights, dtype=np.float64)


def balanced_class_weights(
    numbers: np.ndarray, weights: np.ndarray | None, n_classes: int
) -> np.ndarray:
    shares = None if weights is None else weights / (weights.max() or 1)  # the sum may overflow
    totals = np.bincount(numbers, shares, n_classes)
    return np.divide(totals.mean(), totals, out=np.ones(n_classes), where=totals > 0)


def _unknown_labels(name: str, unknown: list[Any], classes: np.ndarray) -> ValueError:
    return ValueError(
        f"{name} has labels {brief(unknown)} that are not in classes {brief(classes.tolist())}."
    )
