"""The parameters that only the DNNs have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from skdnn._estimators.parameters import parameter
from skdnn._graph.limits import MAX_LAYERS
from skdnn._inputs.directions import DIRECTIONS
from skdnn._rules import AUTO, BOOLEAN, SIZE, SIZE_AS_TUPLE, TEXT, integer, one_of, sequence

_COLUMNS = sequence(TEXT, 0) | sequence(BOOLEAN, 0) | sequence(integer(0), 0)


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
        one_of("auto", "piecewise", "periodic", None),
        """
        {"piecewise", "periodic", "auto"} or None
        Learned features of each column with more than two values. ``"piecewise"`` gives four that
        are linear between its quantiles, and ``"periodic"`` a gain and three that are sums of
        waves. Either needs dense `X`.
        """,
        structural=True,
    )
    input_gains: bool | str = parameter(
        "auto",
        AUTO | BOOLEAN,
        """
        bool or "auto"
        Whether each input of the first layer has a factor of its own, which learns fast and lets
        useless columns fade. No penalty applies to it.
        """,
        structural=True,
    )
    missing_values: str = parameter(
        "impute",
        one_of("error", "impute"),
        """
        {"impute", "error"}
        ``"impute"`` replaces a missing number or date by the column's training median, and adds an
        indicator for each column that had gaps in training. A missing category is a level of its
        own under either.
        """,
        structural=True,
    )
    categorical_features: str | Sequence[str] | Sequence[int] | None = parameter(
        "from_dtype",
        one_of("from_dtype", None) | _COLUMNS,
        """
        "from_dtype", list of str, int or bool, or None
        ``"from_dtype"`` reads a DataFrame's categories as categories, unless they are ordered
        numbers, and any text that is no number, date or time. Names, indices or a mask make further
        columns categories, and nothing else. None allows none, so such text is an error.
        """,
        structural=True,
    )
    text_features: str | Sequence[str] | Sequence[int] | None = parameter(
        "auto",
        one_of("auto", None) | _COLUMNS,
        """
        "auto", list of str, int or bool, or None
        The columns to read as free text, by their names, indices or a mask. ``"auto"`` finds those
        with many values of several words, names of products included. Such a column's common
        values are categories too.
        """,
        structural=True,
    )
    monotonic_cst: Sequence[int] | Mapping[str, int] | Mapping[int, int] | None = parameter(
        None,
        DIRECTIONS,
        """
        array-like of int, dict or None
        For each column of `X`, 1 if predictions may never fall as it rises, -1 if they may never
        rise, and 0 for no constraint. A dict gives columns by their names or indices. A classifier
        must have two classes, and constrains the probability of ``classes_[1]``. The columns must
        be numbers, dates or times.
        """,
        structural=True,
    )
