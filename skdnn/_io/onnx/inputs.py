"""A model's inputs: one tensor `X`, or one for each column."""

from collections.abc import Collection
from math import prod
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.compose import ColumnTransformer

from skdnn._inputs.columns.column import Column, NumpyColumn, PandasColumn
from skdnn._inputs.columns.measuring import kinds_in
from skdnn._inputs.columns.messages import naming
from skdnn._inputs.columns.tables import as_frame_or_array, is_frame, labels_of, open_table
from skdnn._inputs.tables import encoder_of
from skdnn._io.onnx.tables import Field, Input, add_column_inputs, fields_of
from skdnn._io.onnx.writer import Writer
from skdnn._training.state import Fitted


def add_inputs_of(
    writer: Writer, fitted: Fitted, names: Any, outputs: Collection[str]
) -> list[Field]:
    """Those of a network, which knows what it was fitted on."""
    if encoder_of(fitted.reader) is None:
        return _add_whole(writer, Input("X", fitted.reader.given_shape))
    return add_column_inputs(writer, range(fitted.n_features) if names is None else names, outputs)


def add_inputs_like(writer: Writer, X: Any, first: Any, outputs: Collection[str]) -> list[Field]:
    """Those of a pipeline that takes rows like X, and starts with the step `first`."""
    _check_columns(X, first)
    if not is_frame(X) and X.dtype.kind in "biuf":
        return _add_whole(writer, Input("X", X.shape[1:]))
    if len(X.shape) == 1:  # documents
        return _add_whole(writer, Input("X", (), object))
    table = open_table(X)
    dtypes = []
    for label, column in zip(table.labels, table.columns, strict=True):
        with naming(label, "X"):
            dtypes.append(_dtype_of(column))
    if not is_frame(X) and set(dtypes) == {np.float32}:
        return _add_whole(writer, Input("X", X.shape[1:]))
    fields = add_column_inputs(writer, table.labels, outputs)
    for (tensor, _), dtype in zip(fields, dtypes, strict=True):
        assert isinstance(tensor, Input)
        tensor.dtype, tensor.holds_times = dtype, dtype is np.float64
    return fields


def open_rows(X: Any, first: Any) -> Any:
    """X as the step `first` takes it. A column transformer finds its columns by their names."""
    X = X if issparse(X) else as_frame_or_array(X)
    names = list(getattr(first, "feature_names_in_", ()))
    if isinstance(first, ColumnTransformer) and names and {*names} <= {*(labels_of(X) or ())}:
        return X.select(names) if hasattr(type(X), "select") else X[names]
    return X


def _add_whole(writer: Writer, tensor: Input) -> list[Field]:
    writer.inputs[tensor.name] = tensor
    return fields_of(tensor)


def _check_columns(X: Any, first: Any) -> None:
    """Steps take their columns by position, so a row of other columns would be misread."""
    names = getattr(first, "feature_names_in_", None)
    if names is not None and is_frame(X) and list(open_table(X).labels) != list(names):
        raise ValueError(f"X must have the columns that the pipeline was fitted on: {list(names)}.")
    n_features = getattr(first, "n_features_in_", None)
    if not X.shape or not prod(X.shape) or (n_features and X.shape[1:2] != (n_features,)):
        raise ValueError(
            f"X must hold a row like those that the pipeline was fitted on, such as X[:1]; got "
            f"the shape {X.shape}."
        )


def _dtype_of(column: Column) -> type:
    """A row may have a gap, so the column's dtype counts for more than its values."""
    if measures := column.measures():
        kinds = {measures.kind}
    else:
        if isinstance(column, PandasColumn) and column.data.dtype.name == "category":
            column = NumpyColumn(column.data.dtype.categories.to_numpy())
        kinds = kinds_in(column)
    if len(kinds) != 1 or "text" in kinds:
        return object
    return np.float32 if "number" in kinds else np.float64
