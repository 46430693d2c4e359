"""What all four estimators share."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skdnn._data.rows import Batch
from skdnn._defaults import TEXTBOOK
from skdnn._engine.predictor import Link
from skdnn._estimators.attributes import Published, is_fitted_attribute
from skdnn._estimators.callbacks import CallbackSupportMixin, with_callbacks
from skdnn._estimators.column_names import COLUMN_NAMES, check_column_names
from skdnn._estimators.observer import EstimatorObserver
from skdnn._estimators.parameters import check_parameters
from skdnn._estimators.parameters.control import THREADS, ControlParameters
from skdnn._estimators.parameters.layers import LayerParameters
from skdnn._estimators.parameters.solver import SolverParameters
from skdnn._estimators.pretrained import with_body
from skdnn._estimators.structure import check_structure
from skdnn._graph.graph import OUTPUT
from skdnn._graph.summary import summarise
from skdnn._inputs.columns.tables import labels_of
from skdnn._inputs.containers import refuse_unreadable
from skdnn._inputs.samples import NaNError, Reading
from skdnn._io import saving
from skdnn._plan.prediction import NonFiniteError, predict
from skdnn._plan.threads import call_in_forked_children
from skdnn._rules import configure
from skdnn._targets.base import Targets
from skdnn._training import failures, fitting
from skdnn._training.columns import narrowed_again
from skdnn._training.job import Job
from skdnn._training.state import Fitted
from skdnn.layers import Dense

Self = TypeVar("Self", bound="BaseNetwork")

_running: dict[object, int] = {}  # for each call that is training, its estimator's id
call_in_forked_children(_running.clear)


def supports_partial_fit(estimator: "BaseNetwork") -> bool:
    if estimator.solver == "lbfgs":
        raise AttributeError("solver='lbfgs' needs all the rows at once, so has no partial_fit.")
    return True


@dataclass(repr=False, eq=False)
class BaseNetwork(
    CallbackSupportMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    ControlParameters,
    SolverParameters,
    LayerParameters,
    BaseEstimator,
):
    """A facade: it checks its parameters, has `_training` fit, and publishes the result."""

    _task: ClassVar[type[Targets]]
    _takes_maps: ClassVar[bool]
    # As for a group splitter: groups that a search is given reach the network unasked.
    __metadata_request__fit: ClassVar = {"groups": True}

    @classmethod
    def textbook(cls: type[Self], **params: Any) -> Self:
        """Make an estimator with every extra ingredient switched off, by ordinary parameters.

        It is one network, trained by Adam at a constant rate for `max_iter` epochs. It has no
        scaling, embedding, gains, trend, noise, normalisation, decay, averaging, stopping or
        calibration. A stage of its CNN is a convolution, the activation and pooling.

        Parameters
        ----------
        **params : dict
            Any parameters, which override those values.

        Returns
        -------
        estimator : object
            An unfitted estimator.
        """
        plain = {x.name: TEXTBOOK[x.name] for x in fields(cls) if x.name in TEXTBOOK}
        return cls(**plain | params)

    def fit(
        self: Self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
    ) -> Self:
        """Train the network. If it fails, the estimator stays as it was.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            For a DNN, a table: an array, a sparse matrix, or a DataFrame that may hold text,
            categories, dates and gaps. For a CNN, signals or images.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            Targets. Among several for each row, NaN is one that is not known, and is left out.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts. Only the ratios matter.
        groups : array-like of shape (n_samples,), default=None
            A label for each row, such as its customer. The rows of a group stay together in every
            split that `fit` makes. Without it, `fit` looks for related rows itself.
        X_val : array-like of shape (n_val_samples, ...), default=None
            Validation rows, scored after each epoch in place of a split of `X`.
        y_val : array-like of shape (n_val_samples,) or (n_val_samples, n_outputs), default=None
            Their targets.
        sample_weight_val : array-like of shape (n_val_samples,), default=None
            Their weights.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        validation = Batch(X_val, y_val, sample_weight_val)
        is_given = any(part is not None for part in validation)
        return self._train(
            Batch(X, y, sample_weight), validation if is_given else None, groups=groups
        )

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Compute the vector that feeds the output layer, or the output of `transform_layer`.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Samples shaped like those in `fit`.

        Returns
        -------
        features : ndarray of shape (n_samples, n_hidden)
            That layer's outputs. Maps are flattened in height, width, channel order.
        """
        return self._forward(X, target=self._transformed_node(self._current()))

    @property
    def _n_features_out(self) -> int:
        fitted = self._published.fitted
        return fitted.widest_model.count_outputs(self._transformed_node(fitted))

    def _transformed_node(self, fitted: Fitted) -> str:
        return fitted.model.graph.end_of_layer(self.transform_layer, "transform_layer")

    def __sklearn_is_fitted__(self) -> bool:
        return "_published" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _repr_html_(self) -> Callable[[], str]:
        diagram = super()._repr_html_  # an AttributeError unless scikit-learn displays diagrams
        return lambda: diagram() + self._architecture_as_html()

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        bundle = super()._repr_mimebundle_(**kwargs)
        if "text/html" in bundle:
            bundle["text/html"] += self._architecture_as_html()
        return bundle

    def _architecture_as_html(self) -> str:
        if not self.__sklearn_is_fitted__():
            return ""
        model = self._published.fitted.model
        table = summarise(model.graph, model.n_networks)._repr_html_()
        return f"<details open><summary>Architecture</summary>{table}</details>"

    def __getstate__(self) -> dict[str, Any]:
        if not self.__sklearn_is_fitted__():
            return saving.pack(vars(self), None)
        published = self._published.synchronised(vars(self))
        shown = published.names
        others = {name: x for name, x in vars(self).items() if name not in shown}
        return saving.pack(others, narrowed_again(published.with_attributes(vars(self))))

    def __setstate__(self, state: dict[str, Any]) -> None:
        attributes, fitted = saving.unpack(state, type(self))
        self.__dict__.update(attributes)
        if fitted is not None:
            self.__dict__.update(Published(type(self), fitted).attributes())

    @classmethod
    def _reading(cls, params: dict[str, Any]) -> Reading:
        first = (params["layers"] or [Dense(1)])[0]
        may_skip_columns = isinstance(first, Dense) and params.get("input_gains") is not True
        facts = {"owner": cls.__name__, "takes_maps": cls._takes_maps}
        return configure(Reading, params | facts | {"may_skip_columns": may_skip_columns})

    @with_callbacks
    def _train(
        self: Self, training: Batch, validation: Batch | None = None, **options: Any
    ) -> Self:
        """Take over the new fitted attributes only if nothing is raised."""
        params = check_parameters(type(self), vars(self))
        job = Job(params, self._task, self._reading(params), training, validation, **options)
        call = object()
        try:
            _running[call] = id(self)
            if next(key for key, x in list(_running.items()) if x == id(self)) is not call:
                raise RuntimeError(
                    f"This {type(self).__name__} is already being fitted. Fit a clone instead."
                )
            learned = self._learn(job)
            # One assignment, so that neither Ctrl-C nor another thread sees half of it.
            self.__dict__ = vars(self._unfitted_copy()) | learned
        finally:
            _running.pop(call, None)  # a single step, which Ctrl-C cannot cut short
        return self

    def _learn(self, job: Job) -> dict[str, Any]:
        earlier, draft, X = None, self._unfitted_copy(), job.training.X
        if self.__sklearn_is_fitted__() and (job.is_stream or job.params["warm_start"]):
            earlier = self._fitted_state()
            check_structure(type(self), vars(self), earlier)  # a list may have been edited in place
            draft.__dict__.update(self._feature_names())
        draft._check_feature_names(X, reset=earlier is None)
        if job.validation is not None and job.validation.X is not None:
            draft._check_feature_names(job.validation.X, name="X_val")
        job, names = with_body(self, job, earlier), draft._feature_names()
        try:
            fitted = fitting.fit(job, earlier, EstimatorObserver(self, job, names))
        except NaNError as error:
            raise error.naming(labels_of(X)) from None
        return Published(type(self), fitted).attributes() | names

    def _unfitted_copy(self: Self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = {k: v for k, v in vars(self).items() if not is_fitted_attribute(k)}
        return twin

    def _feature_names(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k in COLUMN_NAMES}

    def _check_feature_names(self, X: Any, *, reset: bool = False, name: str = "X") -> None:
        refuse_unreadable(X, name, self._takes_maps)
        check_column_names(self, X, reset, name)

    def _current(self) -> Fitted:
        """The fitted state, with whatever arrays the user has assigned to the model since."""
        attributes = self.__dict__
        if "_published" not in attributes:
            check_is_fitted(self)
        published: Published = attributes["_published"]
        published.check_structure(attributes)
        return published.synchronised(attributes).fitted

    def _fitted_state(self) -> Fitted:
        """The same, with the targets and the history that the attributes show too."""
        self._current()
        return self._published.with_attributes(vars(self))

    def _read(self, X: Any, fitted: Fitted) -> Any:
        self._check_feature_names(X)
        return fitted.reader.read(X)

    def _forward(
        self,
        X: Any,
        link: Link = Link.IDENTITY,
        target: str = OUTPUT,
        finish: Callable[[np.ndarray, Any], np.ndarray] | None = None,
    ) -> np.ndarray:
        fitted = self._current()
        is_clean = fitted.reader.needs_no_check(X) and "feature_names_in_" not in self.__dict__
        X = fitted.reader.arrange(X) if is_clean else self._read(X, fitted)
        fitted.check_scale(X)
        if self.n_threads is not None:
            THREADS.check("n_threads", self.n_threads)
        dtype = np.float32 if X.dtype.char == "f" else np.float64
        try:
            return predict(
                fitted.widest_model if fitted.model.graph.shapes[target].sides else fitted.model,
                fitted.clip(X),
                dtype,
                self.n_threads,
                link=link,
                target=target,
                finish=finish,
            )
        except NonFiniteError:
            if (checked := fitted.reader.without_infinity(X)) is not X:  # it came unchecked
                return self._forward(checked, link, target, finish)
        try:
            raise failures.explain_prediction(fitted, X)
        except NaNError as error:
            names = self.__dict__.get("feature_names_in_")
            raise error.naming(None if names is None else names[fitted.reader.owners]) from None
