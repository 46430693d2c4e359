"""One call of `fit` or `partial_fit`. It trains a draft, which a failure discards."""

import copy
import secrets
import warnings
from dataclasses import fields, replace
from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import issparse
from sklearn.exceptions import ConvergenceWarning

from skdnn._engine.memory import zeros
from skdnn._estimators import defaults, failures, inputs, statistics
from skdnn._estimators.callbacks import Callbacks
from skdnn._estimators.data import Data, check_weights
from skdnn._estimators.epochs import run_epochs
from skdnn._estimators.lbfgs import run_lbfgs
from skdnn._estimators.monitor import Monitor
from skdnn._estimators.parameters import Settings, check_combination
from skdnn._estimators.progress import progress_report
from skdnn._estimators.scaling import learn_scaling
from skdnn._estimators.schedules import NEED_HORIZON
from skdnn._estimators.shapes import read_layout
from skdnn._estimators.state import Fitted, SolverState, is_fitted_attribute
from skdnn._estimators.structure import STRUCTURAL, check_structure
from skdnn._estimators.validation import Score, ScorerScore, hold_out, loss_score
from skdnn._network.architecture import build_layers, check_sample_size
from skdnn._network.blueprint import Blueprint
from skdnn._network.initialisation import initialise
from skdnn._network.model import Model
from skdnn._network.prediction import NonFiniteError
from skdnn._network.training import Examples, Run, training_run

if TYPE_CHECKING:
    from skdnn._estimators.base import BaseNetwork

NOISE = ("dropout", "random_shift", "random_flip")  # in the blueprint, but free to change


def draw_seed(random_state: Any) -> int:
    """NumPy's global generator is never used, so a fit leaves it untouched."""
    if random_state is None:
        return secrets.randbits(64)
    if isinstance(random_state, int):
        return random_state
    return int.from_bytes(random_state.bytes(8), "little")


class Fit:
    """`earlier` is the state to carry on from, or None to start afresh."""

    def __init__(
        self, draft: "BaseNetwork", settings: Settings, earlier: Fitted | None, partial: bool
    ) -> None:
        self.draft, self.settings, self.earlier, self.partial = draft, settings, earlier, partial
        self.seed = earlier.solver.seed if earlier else draw_seed(settings.random_state)
        self.validation: Data | None = None

    def read(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> None:
        draft, earlier = self.draft, self.earlier
        X = inputs.check_samples(
            draft, X, self.settings, earlier.layout.given_shape if earlier else None
        )
        self.layout = earlier.layout if earlier else read_layout(X.shape[1:], self.settings)
        check_sample_size(self.layout.sample_shape)
        if y is None:
            raise ValueError(
                f"{type(draft).__name__} requires y to be passed, but the target y is None."
            )
        y = self._read_targets(X, y, "")
        if earlier:
            check_structure(vars(draft), earlier.settings)  # a list may have been edited in place
            draft._check_target_attributes(earlier.model.blueprint.n_outputs)
        draft._learn_targets(y, classes, is_first=earlier is None, partial=self.partial)
        self.training = self._weigh(X, y, check_weights(sample_weight, len(y), "sample_weight"))
        if not len(self.training.rows) and not (self.partial and earlier):
            raise ValueError("sample_weight times class_weight must not be zero for every row.")

    def read_validation(self, X: Any, y: Any, sample_weight: Any) -> None:
        if X is None and y is None and sample_weight is None:
            return
        if X is None or y is None:
            raise ValueError("A validation set needs both X_val and y_val.")
        X = inputs.check_samples(self.draft, X, self.settings, self.layout.given_shape, "X_val")
        inputs.check_finite(X, self.settings.imputes, "X_val")
        y = self._read_targets(X, y, "_val")
        weights = check_weights(sample_weight, len(y), "sample_weight_val")
        self.validation = self._weigh(X, y, weights, "y_val")
        if not len(self.validation.rows):
            raise ValueError("sample_weight_val must not be zero for every row.")

    def run(self, callbacks: Callbacks) -> None:
        if not len(self.training.rows):
            return
        self._resolve_settings()
        if self.settings.early_stopping and self.validation is None and not self.partial:
            self.training, self.validation = hold_out(
                self.training, self.settings.validation_fraction, self.draft._has_strata, self.seed
            )
        self.fitted = self._continue_from(self.earlier) if self.earlier else self._start()
        self.fitted.publish(self.draft.__dict__)
        self.draft.__dict__.update(self.fitted.describe())
        try:
            converged = self._train(callbacks)
        except NonFiniteError:
            raise failures.explain_training(self.fitted, self.training, self.validation) from None
        if not converged:
            warnings.warn(
                f"The {self.settings.solver} solver used its max_iter={self.settings.max_iter} "
                f"iterations{' or max_fun' if self.settings.solver == 'lbfgs' else ''} before it "
                f"converged. Raise the limit, or pass tol=None to ask for a fixed number.",
                ConvergenceWarning,
                stacklevel=2,
            )

    def _read_targets(self, X: Any, y: Any, suffix: str) -> np.ndarray:
        y = self.draft._check_targets(y, f"y{suffix}")
        if len(y) != X.shape[0]:
            raise ValueError(
                f"X{suffix} and y{suffix} have inconsistent numbers of samples: {X.shape[0]} and "
                f"{len(y)}."
            )
        return y

    def _weigh(self, X: Any, y: np.ndarray, weights: np.ndarray | None, name: str = "y") -> Data:
        codes = self.draft._encode_targets(y, name)
        if name == "y":
            self.class_weights = self.draft._weigh_classes(codes, weights, self.partial)
        if self.class_weights is not None:
            with np.errstate(over="ignore"):
                weights = self.class_weights[codes[:, 0]] * (1 if weights is None else weights)
            if not np.isfinite(weights).all():
                raise ValueError("sample_weight times class_weight is too large; rescale them.")
        if weights is not None:  # the engine never reads these rows, so would not object to them
            inputs.check_finite(X, self.settings.imputes, rows=np.flatnonzero(weights == 0))
        rows = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
        return Data(X, y, codes, weights, rows)

    def _resolve_settings(self) -> None:
        settings, kept = self.settings, {}
        if self.earlier:
            kept = dict(vars(self.earlier.settings))
            if settings.solver != kept["solver"]:
                kept = {name: kept[name] for name in STRUCTURAL if name in kept}
            for name in ("early_stopping", "scoring"):  # they follow what this call is given
                kept.pop(name, None)
        facts = defaults.Facts(
            n_rows=len(self.training.rows),
            sample_shape=self.layout.sample_shape,
            is_sparse=issparse(self.training.X),
            has_validation_set=self.validation is not None,
            is_stream=self.partial,
        )
        self.draft.resolved_params_ = defaults.resolve(settings, facts, kept)
        for name in ("conv_dims", "data_format") if settings.is_convolutional else ():
            setattr(settings, name, kept.get(name, getattr(settings, name)))
            self.draft.resolved_params_[name] = getattr(settings, name)
        check_combination(settings)
        if facts.is_sparse and settings.embedding is not None:
            raise ValueError(
                f"embedding={settings.embedding!r} would make sparse X dense. Pass a dense array, "
                f"or fit afresh with embedding=None."
            )

    def _start(self) -> Fitted:
        settings, data, draft = self.settings, self.training, self.draft
        X = self.layout.arrange(data.X)
        weights = None if data.weights is None else data.weights / data.weights.max()
        output_bias = draft._start_outputs(data.codes, data.rows, weights, settings)
        shared = {
            x.name: getattr(settings, x.name) for x in fields(Blueprint) if x.name in vars(settings)
        }
        blueprint = Blueprint(self.layout.sample_shape, len(output_bias), **shared)
        build_layers(blueprint)  # refuses an impossible network before the passes over X

        scaling = learn_scaling(X, data.rows, weights, settings)
        if not settings.is_convolutional:
            embedded = statistics.many_valued_columns(X, data.rows) if settings.embedding else ()
            blueprint = replace(
                blueprint,
                sample_shape=(X.shape[1] + len(scaling.indicated),),
                embedded_columns=tuple(map(int, embedded)),
            )
        model = Model(blueprint, scaling)
        initialise(model, self.seed, output_bias)
        draft.__dict__.update(t_=0, best_loss_=inf, loss_curve_=[], validation_scores_=None)
        solver = SolverState(self.seed, data.mean_weight, zeros(2, len(model.buffer)))
        return Fitted(model, self.layout, settings, solver)

    def _continue_from(self, earlier: Fitted) -> Fitted:
        earlier.check_finite()
        if issparse(self.training.X) and not earlier.model.takes_sparse_rows:
            raise ValueError(
                "The network was fitted on dense X, whose scaling centres the columns, so it "
                "cannot carry on with sparse X. Pass a dense array, or fit afresh."
            )
        settings, solver = self.settings, earlier.solver.copy()
        if settings.solver != earlier.settings.solver:
            solver.moments[:], solver.steps = 0, 0
        noise = {name: getattr(settings, name) for name in NOISE if name in vars(settings)}
        return Fitted(earlier.model.with_noise(**noise), self.layout, settings, solver)

    def _train(self, callbacks: Callbacks) -> bool:
        settings, fitted, n_rows = self.settings, self.fitted, len(self.training.rows)
        if self.partial:
            settings = Settings(**vars(settings) | {"max_iter": 1, "tol": None})
            if settings.learning_rate in NEED_HORIZON:
                settings.learning_rate = "constant"
        examples = self._examples(self.training, fitted.solver.mean_weight)
        with (
            training_run(
                fitted.model,
                examples,
                self.draft._objective(settings),
                batch_size=n_rows if settings.solver == "lbfgs" else settings.batch_size,
                seed=self.seed,
                n_threads=settings.n_threads,
                bfloat16=settings.precision == "bfloat16",
            ) as run,
            progress_report(settings.verbose, settings.max_iter) as report,
        ):
            monitor = Monitor(self.draft, settings, self._scorer(run), report, callbacks)
            callbacks.begin(settings.max_iter, self._snapshot)
            if settings.solver == "lbfgs":
                converged = run_lbfgs(run, n_rows, settings, monitor)
            else:
                converged = run_epochs(run, n_rows, settings, fitted.solver, monitor)
            monitor.restore_best_weights()
            # No later loss vouches for the last step.
            if not run.is_healthy(replace(examples, rows=examples.rows[:8])):
                raise NonFiniteError
        callbacks.end()
        return converged

    def _examples(self, data: Data, mean_weight: float) -> Examples:
        X = inputs.tidy(self.layout.arrange(data.X))
        return data.examples(X, self.draft._scale_targets(data.codes), mean_weight)

    def _scorer(self, run: Run) -> Score | None:
        data, scoring = self.validation, self.settings.scoring
        if data is None:
            return None
        by_loss = loss_score(run.loss_function(self._examples(data, data.mean_weight)))
        if scoring == "loss":
            return by_loss
        # The scorer gets validated arrays, so the estimator that it sees must expect no names.
        stand_in = self.draft._shallow_copy()
        stand_in.__dict__.pop("feature_names_in_", None)
        return ScorerScore(stand_in, scoring, data, by_loss)

    def _snapshot(self) -> dict[str, Any]:
        """Fitted attributes that later epochs leave alone."""
        draft = self.draft.__dict__
        attributes = copy.deepcopy({k: v for k, v in draft.items() if is_fitted_attribute(k)})
        attributes["_fitted"].publish(attributes)
        return attributes
