"""The step that reads an input settles its type, and how `onnx_inputs` makes it from X."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array

from skdnn._inputs.columns import Encoder
from skdnn._inputs.columns.column import Column, NumpyColumn
from skdnn._inputs.columns.kinds.base import Encoding
from skdnn._inputs.columns.kinds.category import UNSEEN, Category
from skdnn._inputs.columns.kinds.number import Number
from skdnn._inputs.columns.messages import naming, writable
from skdnn._inputs.columns.tables import as_frame_or_array, labels_of, open_table
from skdnn._inputs.maps import MapReader
from skdnn._inputs.samples import NaNError, check_finite
from skdnn._inputs.signals import Padded, pad
from skdnn._inputs.tables import encoder_of
from skdnn._io.onnx.precision import needs_float64, widen
from skdnn._io.onnx.tables import Field, Input, fields_of
from skdnn._io.onnx.writer import Tensor
from skdnn._training.state import Fitted


def feed(inputs: Sequence[Any], X: Any) -> dict[str, np.ndarray]:
    """`inputs` are a model's, once its steps have been given them."""
    if not inputs[0].is_column:
        (whole,) = inputs
        return {whole.name: _as_dtype((whole.read or _read_array)(X), whole)}
    table, arrays = open_table(as_frame_or_array(X)), {}
    for tensor, label, column in zip(inputs, table.labels, table.columns, strict=True):
        with naming(label, "X"):
            unused = np.full((len(column), 1), "" if tensor.dtype is object else np.nan)
            arrays[tensor.name] = _as_dtype(tensor.read(column) if tensor.read else unused, tensor)
    return arrays


def _as_dtype(values: Any, tensor: Tensor) -> np.ndarray:
    if tensor.dtype is np.float32 and values.dtype == np.float64:  # overflow would be infinity
        largest = np.finfo(np.float32).max
        values = values.toarray() if issparse(values) else values
        values = np.where(np.isinf(values), values, values.clip(-largest, largest))
    values = values.astype(tensor.dtype, copy=False)
    return values.toarray() if issparse(values) else np.ascontiguousarray(values)


def give_numbers(fields: Sequence[Field], step: Any) -> None:
    for tensor in dict.fromkeys(field.tensor for field in fields):
        _refuse_times(tensor, step)
        if isinstance(tensor, Input) and tensor.is_column and tensor.read is None:
            tensor.dtype, tensor.read = np.float32, Number().feed
        elif tensor.dtype is object:
            raise ValueError(
                f"{type(step).__name__} reads numbers from text in {tensor.name!r}, which ONNX "
                f"cannot parse. Convert that column before fitting."
            )


def give_text(field: Field, step: Any, sought: Sequence[Any]) -> None:
    """scikit-learn's steps heed every letter, so they are not given a network's tidied levels.

    They also tell None from "None", so each input notes which of the two is `sought`.
    """
    _refuse_times(tensor := field.tensor, step)
    if isinstance(tensor, Input) and tensor.is_column and (field.is_text or tensor.read is None):
        tensor.dtype, tensor.read = object, partial(_read_text, tensor.is_string)
    elif not field.is_text:
        raise ValueError(
            f"{type(step).__name__} was fitted on text, where ONNX has the numbers of "
            f"{tensor.name!r}. Give that column to one step alone, and pass X as in fit."
        )
    for source in tensor.sources:
        assert isinstance(source, Input)
        for value in sought:
            is_string = isinstance(value, str)
            if source.is_string.setdefault(str(value), is_string) != is_string:
                raise ValueError(
                    f"{source.name!r} may hold both {value} and the text {str(value)!r}, which "
                    f"ONNX cannot tell apart for {type(step).__name__}. Replace one before fitting."
                )


def give_documents(field: Field) -> None:
    if isinstance(tensor := field.tensor, Input):
        read = partial(_read_text, tensor.is_string) if tensor.is_column else _read_documents
        tensor.dtype, tensor.read = object, read


def _refuse_times(tensor: Tensor, step: Any) -> None:
    if isinstance(tensor, Input) and tensor.holds_times:
        raise ValueError(
            f"{type(step).__name__} reads the dates or times in {tensor.name!r}, which only a "
            f"network can do in ONNX. Pass that column through to the network."
        )


def give_to_network(fields: Sequence[Field], fitted: Fitted) -> None:
    reader, whole = fitted.reader, fields[0].tensor
    is_whole = isinstance(whole, Input) and not (whole.is_column or whole.read)
    is_whole = is_whole and whole.row_shape == reader.given_shape
    encoder = encoder_of(reader)
    if is_whole and not encoder and list(fields) == fields_of(whole):
        assert isinstance(whole, Input)
        whole.read = partial(_read_samples, fitted)
        if isinstance(reader, MapReader) and reader.any_length:
            whole.free_axis = int(reader.channels_first and len(reader.given_shape) > 1)
    else:
        give_to_encoder(fields, encoder or Encoder.of_numbers(len(fields)))
    if isinstance(reader, MapReader):
        widen(fields, needs_float64(fitted).any())
    else:
        widen([fields[j] for j in reader.owners], needs_float64(fitted))


def give_to_encoder(fields: Sequence[Field], encoder: Encoder) -> None:
    for (tensor, _), encodings in zip(fields, encoder.by_column(), strict=True):
        if isinstance(tensor, Input) and tensor.is_column and tensor.read is None:
            source = encoder.source(encodings)
            tensor.dtype, tensor.description, width = source.input
            tensor.row_shape, tensor.holds_times = (width,), tensor.dtype is np.float64
            tensor.read = partial(_read_column, source, encodings)


def takes_any_length(fitted: Fitted) -> bool:
    return isinstance(fitted.reader, MapReader) and fitted.reader.any_length


def check_as_predict_does(fitted: Fitted, X: Any) -> Any:
    checked = fitted.reader.check(X)
    fitted.check_scale(fitted.reader.arrange(checked))
    try:
        check_finite(checked, fitted.reading.imputes)
    except NaNError as error:
        raise error.naming(labels_of(X)) from None
    return checked


def _read_samples(fitted: Fitted, X: Any) -> Any:
    reader, X = fitted.reader, check_as_predict_does(fitted, X)
    if not (isinstance(X, Padded) and isinstance(reader, MapReader)):
        unit = fitted.model.scaling.integer_unit
        return X / unit if unit != 1 and X.dtype.kind in "iu" else X
    if not reader.any_length and (others := set(X.lengths) - {reader.sample_shape[0]}):
        raise ValueError(
            f"X has a signal of length {min(others)}, but an exported model takes only "
            f"{reader.sample_shape[0]}, since training's signals all had that length."
        )
    X = pad(X.signals, X.lengths.max() if reader.any_length else reader.given_length)
    X = X.transpose(0, 2, 1) if reader.channels_first else X
    if reader.any_length:
        return X.reshape(len(X), -1) if len(reader.given_shape) == 1 else X
    return X.reshape(len(X), *reader.given_shape)


def _read_column(source: Encoding, encodings: Sequence[Encoding], column: Column) -> np.ndarray:
    if not source.features() and source.input.dtype is not object:  # `predict` does not look at it
        return np.full((len(column), source.input.width), np.nan)
    values = source.feed(column)
    if not isinstance(source, Category):
        return values
    for other in encodings:  # a stream's later levels, or digits that are a number too
        is_unseen = values == UNSEEN
        if isinstance(other, Category) and other is not source:
            values = np.where(is_unseen, other.feed(column), values)
    for other in encodings:
        if isinstance(other, Number):
            numbers = other.feed(column)
            is_new = (values == UNSEEN) & ~np.isnan(numbers)
            values[is_new] = list(map(repr, numbers[is_new].tolist()))
    return values


def _read_text(is_string: Mapping[str, bool], column: Column) -> np.ndarray:
    """A cell that is only spelt like a value that a step looks for is made to differ from it."""
    texts = (
        f"{cell}\ufffd" if is_string.get(str(cell)) == (not isinstance(cell, str)) else str(cell)
        for cell in column.objects()
    )
    return np.array([*map(writable, texts)], object)[:, None]


def _read_documents(X: Any) -> np.ndarray:
    return _read_text({}, NumpyColumn(X))[:, 0]


def _read_array(X: Any) -> Any:
    return check_array(X, accept_sparse="csr", allow_nd=True, ensure_all_finite=False)
