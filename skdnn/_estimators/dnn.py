"""Dense networks, for tables."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skdnn._estimators.base import BaseNetwork
from skdnn._estimators.classifier import NetworkClassifier
from skdnn._estimators.regressor import NetworkRegressor


@dataclass(repr=False, eq=False)
class DenseNetwork(BaseNetwork):
    hidden_layer_sizes: int | Sequence[int] | str = "auto"
    activation: str = "relu"
    _: KW_ONLY
    alpha: float = 3e-3
    embedding: str | None = "auto"
    missing_values: str = "error"

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the first layer's weight norm, with its derived rows."""
        # `dir` reads this too, so a parameter changed since `fit` must not make it raise.
        check_is_fitted(self)
        model = self._fitted.synchronised(self.__dict__).model
        blueprint = model.blueprint
        owners = np.concatenate(
            [
                np.arange(self.n_features_in_),
                model.scaling.indicated,
                np.tile(
                    np.array(blueprint.embedded_columns, np.intp), blueprint.embedding_features
                ),
            ]
        )
        weights = self.coefs_[0]
        norms = np.sqrt(np.bincount(owners, np.einsum("ij,ij->i", weights, weights, dtype=float)))
        return norms / (norms.sum() or 1)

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
