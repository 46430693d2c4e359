"""The parameters that only the DNNs have."""

from collections.abc import Sequence
from dataclasses import dataclass

from skdnn._estimators.parameters import parameter
from skdnn._graph.limits import MAX_LAYERS
from skdnn._rules import AUTO, SIZE, SIZE_AS_TUPLE, one_of, sequence


@dataclass(repr=False, eq=False)
class TableParameters:
    hidden_layer_sizes: int | Sequence[int] | str = parameter(
        "auto",
        AUTO | SIZE_AS_TUPLE | sequence(SIZE, 0, MAX_LAYERS),
        """
        int, tuple of int or "auto"
        The units in each hidden layer. ``()`` gives a linear model.
        """,
        kw_only=False,
        structural=True,
    )
    embedding: str | None = parameter(
        "auto",
        one_of("auto", "periodic", None),
        """
        {"periodic", "auto"} or None
        ``"periodic"`` learns a gain and periodic features for each column with more than two
        values. It needs dense `X`.
        """,
        structural=True,
    )
    missing_values: str = parameter(
        "error",
        one_of("error", "impute"),
        """
        {"error", "impute"}
        ``"impute"`` replaces NaN by the column's training median, and adds an indicator for each
        column that had NaN in training.
        """,
        structural=True,
    )
