"""The parameters that say when a fit stops, and how it runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator, RandomState
from sklearn.metrics import get_scorer_names

from skdnn._estimators.parameters import parameter
from skdnn._graph.limits import MAX_NETWORKS, MAX_THREADS
from skdnn._rules import AUTO, BOOLEAN, NONE, Rule, instance, integer, one_of, real

THREADS = NONE | integer(1, MAX_THREADS)
_SPLITTER = Rule("a splitter", lambda value: hasattr(value, "get_n_splits"))
_SPLITS = Rule(
    "a list of (train, test) pairs",
    lambda value: (
        isinstance(value, list | tuple)
        and all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in value)
    ),
)
_SCORER = Rule(
    "a scorer's name or a callable",
    lambda value: callable(value) or (isinstance(value, str) and value in get_scorer_names()),
)


@dataclass(repr=False, eq=False)
class ControlParameters:
    max_iter: int | str = parameter(
        "auto",
        AUTO | integer(1),
        """
        int or "auto"
        The most epochs, or iterations of ``"lbfgs"``, in one call of `fit`.
        """,
    )
    tol: float | str | None = parameter(
        "auto",
        one_of("auto", None) | real("[0, inf)"),
        """
        float, "auto" or None
        The least gain in the training loss, or in the validation score under early stopping, that
        counts as progress. None never stops on the training loss. For ``"lbfgs"`` it is the size of
        gradient at which to stop.
        """,
    )
    n_iter_no_change: float | str = parameter(
        "auto",
        AUTO | integer(1) | real("[inf, inf]"),
        """
        int, inf or "auto"
        Training stops, or ``"adaptive"`` lowers the step size, after more than this many epochs in
        a row without progress.
        """,
    )
    early_stopping: bool | str = parameter(
        "auto",
        AUTO | BOOLEAN,
        """
        bool or "auto"
        Whether `fit` stops when the validation score stalls, and restores the best epoch's weights.
        ``"auto"`` is on for a table, and wherever `X_val`, `cv`, `scoring` or
        `validation_fraction` is given.
        """,
    )
    validation_fraction: float | str = parameter(
        "auto",
        AUTO | real("[0, 1)"),
        """
        float or "auto"
        The share of rows that early stopping holds out from each network when there is no `X_val`.
        The split is stratified by class, and keeps related rows together.
        """,
    )
    cv: Any = parameter(
        None,
        NONE | integer(2, MAX_NETWORKS) | _SPLITTER | _SPLITS,
        """
        splitter, list of (train, test) indices, int or None
        The splits to use in place of skdnn's own folds, such as ``TimeSeriesSplit()``. The networks
        take them in turn. An int is a number of skdnn's own folds.
        """,
    )
    scoring: str | Callable[..., float] | None = parameter(
        "auto",
        one_of("auto", "loss", None) | _SCORER,
        """
        str, callable or None
        The validation score: ``"loss"`` for minus the loss without its penalty, a scorer's name, a
        callable ``scorer(estimator, X, y)``, None for the `score` method, or ``"auto"``. A scorer
        that takes no ``sample_weight`` is used unweighted, with a warning.
        """,
    )
    warm_start: bool = parameter(
        False,
        BOOLEAN,
        """
        bool
        Whether `fit` carries on from the fitted weights and solver state, for `max_iter` more
        epochs.
        """,
    )
    random_state: int | RandomState | Generator | None = parameter(
        None,
        NONE
        | integer(0, 2**64 - 1)
        | instance("a RandomState or a Generator", RandomState, Generator),
        """
        int, RandomState, Generator or None
        Decides the initial weights, the validation split, the shuffling and all noise. None takes a
        fresh seed from the system; NumPy's global generator is never used.
        """,
    )
    verbose: int = parameter(
        0,
        BOOLEAN | integer(0),
        """
        int or bool
        If not zero, show a progress bar in a terminal or a notebook, and elsewhere a line an epoch.
        """,
    )
    n_threads: int | None = parameter(
        None,
        THREADS,
        """
        int or None
        The most threads to use. It never changes a result. None follows the usable cores,
        ``OMP_NUM_THREADS``, joblib and ``threadpool_limits``.
        """,
    )
    precision: str = parameter(
        "float32",
        one_of("float32", "bfloat16"),
        """
        {"float32", "bfloat16"}
        The precision of training's wide products. Weights, sums and prediction stay float32.
        ``"bfloat16"`` is used only on AMD processors with AVX-512 BF16, since Intel's instruction
        is slower than its float32 one. Elsewhere it warns once and uses float32.
        """,
    )
