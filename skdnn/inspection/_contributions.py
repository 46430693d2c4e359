"""How much each of the user's columns adds to each row's output."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import Bunch, check_random_state

from skdnn._inputs.columns.tables import as_frame_or_array, labels_of
from skdnn._inputs.containers import refuse_unreadable
from skdnn.inspection._probe import find_network
from skdnn.inspection._set_up import set_up
from skdnn.inspection._shapley import shapley_solver


class Contributions(Bunch):
    """In a plain Bunch, the attribute `values` would be the method of a dict."""

    @property
    def values(self) -> np.ndarray:
        return self["values"]


def contributions(estimator: Any, X: Any, background: Any, *, random_state: Any = None) -> Bunch:
    """Split each row's output into a Shapley value for each of its columns.

    The output is a classifier's `decision_function` or a regressor's `predict`. A column's value
    is how far it moves that output when it replaces the same column of a background row, averaged
    over the background and over the orders in which the columns could be replaced.

    Parameters
    ----------
    estimator : estimator
        A fitted DNN, a pipeline that ends in one, or a refitted search over either. A pipeline is
        explained in the columns that its first step takes.
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows to explain, as `predict` takes them.
    background : array-like or sparse matrix of shape (n_background, n_features)
        The rows to compare them with, such as the training rows. It may be large.
    random_state : int, RandomState or None, default=None
        Seeds the sampling. With an integer, a row's values do not depend on the other rows of `X`.

    Returns
    -------
    result : Bunch
        It has these attributes, which are also its keys.

        values : ndarray of shape (n_samples, n_features) or (n_samples, n_features, n_outputs)
            With `base_value`, a row's values add up to its output. An unused column's are zero.
        base_value : float or ndarray of shape (n_outputs,)
            The mean output for the background.
        feature_names : ndarray of shape (n_features,)
            The columns' names, or ``"x0"``, ``"x1"`` and so on.
        output_names : ndarray of shape (n_outputs,)
            The class, the quantile level or the number of each output. Two classes have one
            output, which is the log-odds of the second.
        output_kind : {"class", "quantile", "target"}
            Which of those the names are.
        data : array-like or sparse matrix of shape (n_samples, n_features)
            The rows that were explained.

    See Also
    --------
    ContributionDisplay : Draws the result.

    Notes
    -----
    Each row takes up to about 65,000 predictions if the table has eight columns or fewer. A wider
    one takes 16,000, or 32 for each column if that is more. The values are exact if
    ``n_background * 2**n_features`` is within that, and otherwise they are sampled.

    They describe the model, and not causes: columns are replaced independently, even where they
    are correlated.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_diabetes
    >>> from skdnn import DNNRegressor
    >>> from skdnn.inspection import contributions
    >>> X, y = load_diabetes(return_X_y=True)
    >>> network = DNNRegressor(16, n_networks=1, random_state=0).fit(X, y)
    >>> result = contributions(network, X[:3], X, random_state=0)
    >>> result.values.shape
    (3, 10)
    >>> np.allclose(result.base_value + result.values.sum(axis=1), network.predict(X[:3]))
    True
    """
    network = find_table_network(estimator)
    rng = np.random.default_rng(check_random_state(random_state).randint(2**31))
    X, background = check_table(X, "X"), check_table(background, "background")
    game, columns = set_up(estimator, X, background)
    solve, n_outputs = shapley_solver(game, rng), game.ends.shape[1]
    values = np.zeros((*X.shape, n_outputs))
    for row in range(X.shape[0]):
        values[row, columns] = solve(row)
    names = labels_of(X) or getattr(estimator, "feature_names_in_", None)
    if names is None:
        names = [f"x{j}" for j in range(X.shape[1])]
    kind, outputs = name_outputs(network)
    return Contributions(
        values=values if n_outputs > 1 else values[..., 0],
        base_value=game.base_value if n_outputs > 1 else float(game.base_value[0]),
        feature_names=np.fromiter(names, object),
        output_names=outputs,
        output_kind=kind,
        data=X,
    )


def find_table_network(estimator: Any) -> Any:
    network, _ = find_network(estimator)
    if (reading := network._fitted_state().reading).takes_maps:
        raise TypeError(
            f"Contributions are for the columns of a table, and need a DNN; got {reading.owner}. "
            f"ClassActivationDisplay shows where a CNN finds its evidence."
        )
    return network


def name_outputs(network: Any) -> tuple[str, np.ndarray]:
    if hasattr(network, "classes_"):
        return "class", np.array(network.classes_[-network.n_outputs_ :])
    if (goal := network._current().targets.goal).loss == "quantile" and (
        goal.levels or network.n_outputs_ == 1
    ):
        return "quantile", np.atleast_1d(goal.quantile)
    return "target", np.arange(network.n_outputs_)


def check_table(table: Any, name: str) -> Any:
    """Something with rows and columns. The estimator checks what they hold."""
    refuse_unreadable(table, name, takes_maps=False)
    if isinstance(table, list | tuple) and (cells := as_frame_or_array(table)).ndim == 2:
        is_numeric = all(isinstance(x, int | float | np.number) for x in cells.flat)
        return np.array(table) if is_numeric else cells
    opened = table if issparse(table) else as_frame_or_array(table)
    if len(opened.shape) != 2:
        raise ValueError(
            f"{name} must be a table of rows and columns; got {type(table).__name__} of shape "
            f"{opened.shape}. A single row is a table of one row, such as {name}[:1]. To explain "
            f"documents or pictures by their features, pass a pipeline's last step and the rows "
            f"that the other steps make."
        )
    return opened
