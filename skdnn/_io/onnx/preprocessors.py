"""scikit-learn's scalers, imputer, encoders and polynomials, in float64.

skl2onnx's forms of these round long numbers, and silently differ on gaps and on several options.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial, reduce
from itertools import groupby
from numbers import Real
from typing import Any
from warnings import catch_warnings, simplefilter

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    RobustScaler,
    StandardScaler,
)

from skdnn._inputs.columns.cells import is_missing
from skdnn._inputs.columns.messages import writable
from skdnn._io.onnx.feeds import give_numbers, give_text
from skdnn._io.onnx.precision import is_exact, is_far, widen
from skdnn._io.onnx.tables import Field, fields_from, join
from skdnn._io.onnx.writer import Writer

LARGEST_CODE = 2**53  # that float64 tells from its neighbours


def _add_scaler(writer: Writer, fields: Sequence[Field], step: Any) -> list[Field]:
    match step:
        case StandardScaler():
            center, scale = step.mean_ if step.with_mean else None, step.scale_
        case RobustScaler():
            center, scale = step.center_, step.scale_
        case MinMaxScaler():
            center, scale = -step.min_ / step.scale_.astype(float), 1 / step.scale_.astype(float)
        case _:
            center, scale = None, step.scale_
    center, scale = 0 if center is None else center, 1 if scale is None else scale
    give_numbers(fields, step)
    widen(fields, is_far(center, scale))
    x = writer.add("Sub", join(writer, fields, np.float64), writer.double(center))
    x = writer.add("Div", x, writer.double(scale))
    if getattr(step, "clip", False):  # by comparisons, which leave NaN as it is
        limits = getattr(step, "feature_range", (-1, 1))
        for beyond, limit in zip(("Less", "Greater"), map(writer.double, limits), strict=True):
            x = writer.add("Where", writer.add(beyond, x, limit), limit, x)
    return fields_from(fields, x, len(fields))


def _add_products(writer: Writer, fields: Sequence[Field], step: Any) -> list[Field]:
    give_numbers(fields, step)
    one_more, powers = writer.integer([0, 0, 0, 1]), step.powers_
    x = writer.add("Pad", join(writer, fields, np.float64), one_more, writer.double(1))
    # Each product's k-th factor is a column, or past its degree the ones.
    counts, degree = powers.cumsum(axis=1), max(powers.sum(axis=1).max(), 1)
    factors = [writer.columns(x, (counts <= k).sum(axis=1)) for k in range(degree)]
    return fields_from(fields, reduce(partial(writer.add, "Mul"), factors), len(powers))


def _add_imputer(writer: Writer, fields: Sequence[Field], step: Any) -> list[Field]:
    mark, fills = step.missing_values, step.statistics_.tolist()
    may_fill_text = step.strategy == "constant" and step.statistics_.dtype == object
    for field, fill in zip(fields, fills, strict=True):
        if isinstance(fill, str) or (field.is_text and may_fill_text):
            give_text(field, step, [mark])
        else:
            give_numbers([field], step)
    filled: list[Field] = []
    flags: list[Field] = []
    # Text is filled a column at a time, so that a later step knows which input each comes from.
    for _, run in groupby(fields, lambda field: field.is_text and field):
        own = list(run)
        is_text = own[0].is_text
        own_fills, dtype = fills[len(filled) :][: len(own)], object if is_text else np.float64
        x = join(writer, own, dtype)
        if is_text:
            is_gap, own_fills = writer.is_among(x, [str(mark)]), list(map(str, own_fills))
        elif _is_gap(mark):
            is_gap = writer.add("IsNaN", x)
        else:
            number = float(mark) if isinstance(mark, Real) else np.nan  # no number equals a text
            widen(own, ~is_exact(number))
            is_gap = writer.add("Equal", x, writer.double(number))
        x = writer.add("Where", is_gap, writer.constant(own_fills, dtype), x)
        filled += fields_from(own, x, len(own), dtype)
        flags += fields_from([], writer.cast(is_gap, np.float64), len(own))
    # It drops the columns that were empty in training.
    names = np.array([f"x{j}" for j in range(len(fields))], object)
    names = getattr(step, "feature_names_in_", names)
    kept = np.flatnonzero(np.isin(names, step.get_feature_names_out(names)))
    flagged = step.indicator_.features_ if step.add_indicator else []
    return [filled[j] for j in kept] + [flags[j] for j in flagged]


def _add_encoder(writer: Writer, fields: Sequence[Field], step: Any) -> list[Field]:
    """The step itself is asked what it makes of each level, so that every option is heeded."""
    found = [
        _find_levels(writer, field, levels.tolist(), step)
        for field, levels in zip(fields, step.categories_, strict=True)
    ]
    answers = _encode_levels(step, fields)
    encoded: list[Field] = []
    for j, (positions, levels) in enumerate(zip(found, step.categories_, strict=True)):
        own = answers[: len(levels) + 1]
        if isinstance(step, OrdinalEncoder):
            width, x = 1, writer.add("Gather", writer.double(own[:, j]), positions)
        else:
            width = _count_one_hot(step, j)
            places = np.arange(1, width + 1)  # and zero where none is hot
            hot = own[:, len(encoded) : len(encoded) + width] @ places
            x = writer.add("Gather", writer.integer(hot), positions)
            x = writer.cast(writer.add("Equal", x, writer.integer(places)), float)
        encoded += fields_from([], x, width)
    return encoded


def _find_levels(writer: Writer, field: Field, levels: list[Any], step: Any) -> str:
    """Each row's position among the levels, or their number for an unknown value."""
    known = [level for level in levels if not _is_gap(level)]
    if not all(isinstance(x, Real | np.bool_) for x in known) or (field.is_text and not known):
        give_text(field, step, levels)
        keys = [writable(str(level)) for level in levels]
        if len(set(keys)) == len(keys) and all(isinstance(level, str) for level in known):
            table = {"keys_strings": keys, "values_int64s": list(range(len(keys)))}
            return writer.look_up(join(writer, [field], object), len(keys), **table)
    elif len(levels) - len(known) < 2 and all(abs(x) < LARGEST_CODE for x in known):
        give_numbers([field], step)
        codes = np.array([np.nan if _is_gap(level) else level for level in levels], np.float64)
        widen([field], not is_exact(codes).all())
        x = join(writer, [field], np.float64)
        is_gap = writer.add("And", writer.add("IsNaN", x), writer.constant(np.isnan(codes), bool))
        matches = writer.add("Or", writer.add("Equal", x, writer.double(codes)), is_gap)
        one_more, one = writer.integer([0, 0, 0, 1]), writer.constant(1)
        matches = writer.add("Pad", writer.cast(matches, np.float32), one_more, one)
        return writer.add("ArgMax", matches, axis=1)  # the first
    raise ValueError(
        f"{type(step).__name__} has categories in {field.tensor.name!r} that ONNX cannot tell "
        f"apart. Convert that column to text, with one mark for a gap, before fitting."
    )


def _encode_levels(step: Any, fields: Sequence[Field]) -> Any:
    """Of a table in which each column holds its levels, and then an unknown value."""
    rows = np.empty((max(map(len, step.categories_)) + 1, len(fields)), object)
    for column, field, categories in zip(rows.T, fields, step.categories_, strict=True):
        levels = categories.tolist()
        if step.handle_unknown == "error":  # then its outputs mean nothing
            column[:] = levels[0]
        elif field.is_text:
            column[:] = max(map(str, levels), key=len) + "_"
        else:
            column[:] = 2 * max((abs(x) for x in levels if not _is_gap(x)), default=0) + 2
        column[: len(levels)] = levels
    step = deepcopy(step).set_output(transform="default")
    if isinstance(step, OneHotEncoder):
        step.set_params(sparse_output=True)
    with catch_warnings():
        simplefilter("ignore")  # of unknown values, and of the lack of names
        return step.transform(rows)


def _count_one_hot(step: OneHotEncoder, column: int) -> int:
    groups = getattr(step, "infrequent_categories_", None)
    n_merged = len(groups[column]) - 1 if groups and groups[column] is not None else 0
    is_dropped = step.drop_idx_ is not None and step.drop_idx_[column] is not None
    return len(step.categories_[column]) - n_merged - is_dropped


def _is_gap(value: Any) -> bool:
    return is_missing(value) or value != value


PREPROCESSORS: dict[type, Callable[[Writer, Sequence[Field], Any], list[Field]]] = {
    **dict.fromkeys((StandardScaler, RobustScaler, MinMaxScaler, MaxAbsScaler), _add_scaler),
    **dict.fromkeys((OneHotEncoder, OrdinalEncoder), _add_encoder),
    PolynomialFeatures: _add_products,
    SimpleImputer: _add_imputer,
}
