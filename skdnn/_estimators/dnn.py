"""Dense networks, for tables."""

from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skdnn._estimators.base import BaseNetwork
from skdnn._estimators.classifier import NetworkClassifier
from skdnn._estimators.importances import importances
from skdnn._estimators.parameters import parameter
from skdnn._estimators.parameters.tables import TableParameters
from skdnn._estimators.regressor import NetworkRegressor
from skdnn._inputs.tables import encoded_for_training, encoder_of
from skdnn._plan.prediction import predict
from skdnn._rules import AUTO, BOOLEAN


@dataclass(repr=False, eq=False)
class DenseNetwork(BaseNetwork, TableParameters):
    _takes_maps: ClassVar = False

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None, **params: Any) -> np.ndarray:
        """Train the network, and compute what `transform` does for the rows as training saw them.

        A row's target statistics and text scores come from the other folds, where `transform`
        would use its own target. So this is the method for a later step to be trained on.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            A table, as in `fit`.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            Targets.
        **params : dict
            Passed to `fit`.

        Returns
        -------
        features : ndarray of shape (n_samples, n_hidden)
            The vector that feeds the output layer, or the output of `transform_layer`.
        """
        with encoded_for_training() as matrices:
            self.fit(X, y, **params)  # type: ignore[arg-type]
        fitted = self._current()
        if encoder_of(fitted.reader) is None:
            return self.transform(X)
        node = self._transformed_node(fitted)
        return predict(
            fitted.model, fitted.clip(matrices[0]), np.float64, self.n_threads, target=node
        )

    @property
    def column_kinds_(self) -> dict[Any, tuple[str, ...]]:
        """How each column was read."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", range(self._published.fitted.n_features))
        if (encoder := encoder_of(self._published.fitted.reader)) is None:
            return dict.fromkeys(names, ("number",))
        return dict(zip(names, encoder.kinds(), strict=True))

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

    def _architecture_as_html(self) -> str:
        architecture = super()._architecture_as_html()
        if not architecture or encoder_of(self._published.fitted.reader) is None:
            return architecture
        rows = "".join(
            f"<tr><td>{escape(str(name))}</td><td>{', '.join(kinds) or 'unused'}</td></tr>"
            for name, kinds in self.column_kinds_.items()
        )
        table = f"<table><tr><th>Column</th><th>Read as</th></tr>{rows}</table>"
        return f"<details open><summary>Columns</summary>{table}</details>{architecture}"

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
        dense `X`, and a loss that does not predict logarithms. It leaves out the columns that
        `monotonic_cst` constrains.
        """,
        structural=True,
    )
