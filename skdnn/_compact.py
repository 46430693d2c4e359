"""Copies of estimators without the state that only their solvers need."""

from copy import deepcopy
from typing import Any, TypeVar

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from skdnn._estimators.base import BaseNetwork

__all__ = ["compact"]

Estimator = TypeVar("Estimator", bound=BaseEstimator)


def compact(estimator: Estimator) -> Estimator:
    """Copy a fitted estimator without its solver's state, which is up to two thirds of its file.

    Parameters
    ----------
    estimator : estimator
        One of skdnn's four, or any estimator that holds some, such as a pipeline or a search.

    Returns
    -------
    copy : estimator
        It predicts exactly as `estimator` does. Further training starts its solver afresh.

    Examples
    --------
    >>> import pickle
    >>> from sklearn.datasets import load_iris
    >>> from skdnn import DNNClassifier, compact
    >>> classifier = DNNClassifier(64, random_state=0).fit(*load_iris(return_X_y=True))
    >>> len(pickle.dumps(compact(classifier))) < len(pickle.dumps(classifier))
    True
    """
    check_is_fitted(estimator)
    copies: dict[int, Any] = {}  # of every object within it, however a meta-estimator holds them
    twin = deepcopy(estimator, copies)
    for part in copies.values():
        if isinstance(part, BaseNetwork) and part.__sklearn_is_fitted__():
            part._current().solver.restart()
    return twin
