"""Lets scikit-learn's scorers and callbacks, which want an estimator, follow a fit."""

from dataclasses import replace
from typing import Any

from skdnn._data.rows import Data
from skdnn._estimators.attributes import Published
from skdnn._estimators.callbacks import Callbacks
from skdnn._estimators.scoring import ScorerScore
from skdnn._training.job import Job
from skdnn._training.monitor import Score
from skdnn._training.state import Fitted


class EstimatorObserver:
    """`feature_names` holds `feature_names_in_`, if X has them."""

    def __init__(self, estimator: Any, job: Job, feature_names: dict[str, Any]) -> None:
        self.estimator, self.feature_names = estimator, feature_names
        X, y, weights = job.training
        names = ("X_val", "y_val", "sample_weight_val")
        validation = dict(zip(names, job.validation or (), strict=False))
        self.callbacks = Callbacks(estimator, X, y, sample_weight=weights, **validation)
        self.begin_epoch, self.end_epoch = self.callbacks.begin_epoch, self.callbacks.end_epoch
        self.end = self.callbacks.end

    def scorer(self, fitted: Fitted, data: Data) -> Score | None:
        if fitted.params["scoring"] == "loss":
            return None
        # The scorer gets encoded arrays, so the estimator that it sees must expect just those.
        fitted = replace(fitted, reader=fitted.reader.for_checked_rows(), profile=None)

        def stand_in() -> Any:
            twin = self.estimator._unfitted_copy()
            vars(twin).update(Published(type(twin), fitted).attributes())
            return twin

        return ScorerScore(stand_in, fitted.params["scoring"], data)

    def begin(self, fitted: Fitted, n_epochs: int) -> None:
        def snapshot() -> dict[str, Any]:
            attributes = Published(type(self.estimator), fitted.copy()).attributes()
            # A refit's copy must lose the earlier fit's attributes, which only this can do.
            return {
                "__dict__": vars(self.estimator._unfitted_copy()) | attributes | self.feature_names
            }

        self.callbacks.begin(n_epochs, snapshot)
