"""Dense networks, for tables."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skdnn._estimators.base import BaseNetwork
from skdnn._estimators.classifier import NetworkClassifier
from skdnn._estimators.parameters.tables import TableParameters
from skdnn._estimators.regressor import NetworkRegressor
from skdnn._plan.importances import weight_shares


@dataclass(repr=False, eq=False)
class DenseNetwork(BaseNetwork, TableParameters):
    _takes_maps: ClassVar = False

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the first layer's weight norm, with its derived rows."""
        # `dir` reads this too, so a parameter changed since `fit` must not make it raise.
        check_is_fitted(self)
        return weight_shares(self._published.synchronised(vars(self)).fitted.model)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.embedding != "periodic"
        tags.input_tags.allow_nan = self.missing_values == "impute"
        return tags


@dataclass(repr=False, eq=False)
class DNNClassifier(NetworkClassifier, DenseNetwork):
    """A dense neural network for classification."""


@dataclass(repr=False, eq=False)
class DNNRegressor(NetworkRegressor, DenseNetwork):
    """A dense neural network for regression."""
