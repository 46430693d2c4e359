"""Dense networks, for tables."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skdnn._estimators.base import BaseNetwork
from skdnn._estimators.classifier import NetworkClassifier
from skdnn._estimators.importances import importances
from skdnn._estimators.parameters import parameter
from skdnn._estimators.parameters.tables import TableParameters
from skdnn._estimators.regressor import NetworkRegressor
from skdnn._inputs.tables import encoder_of
from skdnn._rules import AUTO, BOOLEAN


@dataclass(repr=False, eq=False)
class DenseNetwork(BaseNetwork, TableParameters):
    _takes_maps: ClassVar = False

    @property
    def encoded_feature_names_(self) -> np.ndarray:
        """The columns that a table of mixed columns became."""
        check_is_fitted(self)
        if (encoder := encoder_of(self._published.fitted.reader)) is None:
            raise AttributeError("X held only numbers, so no column was encoded.")
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(encoder.n_columns)])
        return np.array(encoder.names(names), dtype=object)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the effect on the network's outputs."""
        # `dir` reads this too, so a parameter changed since `fit` must not make it raise.
        check_is_fitted(self)
        return importances(self._published.synchronised(vars(self)).fitted)

    if not TYPE_CHECKING:  # or mypy would allow any attribute

        def __getattr__(self, name: str) -> Any:
            attributes = vars(self)
            if "_published" in attributes and name in self._published.hidden:
                self._published.widened(attributes)
            return object.__getattribute__(self, name)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.embedding in ("auto", None)
        tags.input_tags.allow_nan = self.missing_values == "impute"
        return tags


@dataclass(repr=False, eq=False)
class DNNClassifier(NetworkClassifier, DenseNetwork):
    """A dense neural network for classification."""


@dataclass(repr=False, eq=False)
class DNNRegressor(NetworkRegressor, DenseNetwork):
    """A dense neural network for regression."""

    linear_trend: bool | str = parameter(
        "auto",
        AUTO | BOOLEAN,
        """
        bool or "auto"
        Whether to fit a ridge regression to the unclipped columns first, and train the network on
        its residual. Predictions then follow a linear trend beyond the training rows. It needs
        dense `X`, and a loss that does not predict logarithms.
        """,
        structural=True,
    )
