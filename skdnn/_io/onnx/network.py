"""One estimator in a graph: reading its columns, scaling them, its layers and its outputs."""

from collections.abc import Sequence

import numpy as np

from skdnn._inputs.bounds import Bounds
from skdnn._inputs.maps import MapReader
from skdnn._inputs.pixels import BRIGHTEST_FRACTION
from skdnn._inputs.scaling import SOFT_CLIP_BOUND, Scaling
from skdnn._inputs.tables import encoder_of
from skdnn._io.onnx.encodings import add_encoder
from skdnn._io.onnx.feeds import give_to_network, takes_any_length
from skdnn._io.onnx.nodes import add_networks
from skdnn._io.onnx.precision import output_dtype
from skdnn._io.onnx.tables import Field, fields_of, join
from skdnn._io.onnx.writer import Tensor, Writer
from skdnn._targets.classes import Classes
from skdnn._targets.trend import Trend
from skdnn._targets.values import Values
from skdnn._training.state import Fitted

SOFT_CLIP_LIMIT = 1e9  # keeps the square finite, and is far past where the curve is flat


def add_prediction(writer: Writer, fields: Sequence[Field], fitted: Fitted) -> None:
    samples, scaled = _read(writer, fields, fitted)
    x = add_networks(writer, scaled, fitted.model, any_length=takes_any_length(fitted))
    match fitted.targets:
        case Classes() as classes:
            _add_classes(writer, x, classes)
        case Values() as values:
            _add_values(writer, x, samples, values)


def add_transform(
    writer: Writer, fields: Sequence[Field], fitted: Fitted, target: str
) -> list[Field]:
    model, any_length = fitted.model, takes_any_length(fitted)
    if any_length and model.graph.shapes[target].sides:
        raise ValueError(
            f"transform_layer={target!r} gives maps as long as each signal, which no later step "
            f"can take in ONNX. Choose a layer after the global pooling."
        )
    x = add_networks(writer, _read(writer, fields, fitted)[1], model, target, any_length)
    return fields_of(Tensor(x, (model.count_outputs(target),)))


def _read(writer: Writer, fields: Sequence[Field], fitted: Fitted) -> tuple[str, str]:
    """Flat samples in float64, and what the first layer takes."""
    fitted.model.check_finite()
    give_to_network(fields, fitted)
    reader, scaling = fitted.reader, fitted.model.scaling
    if isinstance(reader, MapReader):
        x = _as_fractions(writer, join(writer, fields, np.float64), scaling.integer_unit)
        shape = reader.sample_shape[-1], 1, 1
        maps = _clip(writer, _arrange(writer, x, reader), fitted.bounds, shape)
        return x, _scale(writer, maps, scaling, shape)
    if encoder := encoder_of(reader):
        x = add_encoder(writer, fields, encoder)
    else:
        x = join(writer, [fields[column] for column in reader.owners], np.float64)
    if (extremes := getattr(reader, "extremes", None)) is not None:
        for infinity, values in zip((-np.inf, np.inf), extremes, strict=True):
            is_infinite = writer.add("Equal", x, writer.double(infinity))
            x = writer.add("Where", is_infinite, writer.double(values), x)
    x = _clip(writer, x, fitted.bounds, reader.sample_shape)
    return x, _impute_and_scale(writer, x, scaling)


def _as_fractions(writer: Writer, x: str, unit: float) -> str:
    """`predict` knows integer pixels by their dtype. Here, only an image's values can show them."""
    if unit == 1:
        return x
    peaks = writer.add("ReduceMax", x, axes=[1])
    are_integers = writer.add("Greater", peaks, writer.double(BRIGHTEST_FRACTION))
    units = writer.add("Where", are_integers, writer.double(unit), writer.double(1))
    return writer.add("Div", x, units)


def _clip(writer: Writer, x: str, bounds: Bounds | None, shape: tuple[int, ...]) -> str:
    """By comparisons, which NaN fails: runtimes differ in what Min and Max make of it."""
    for name, beyond, none in (("low", "Less", -np.inf), ("high", "Greater", np.inf)):
        if bounds:
            values = np.full(shape[0], none)
            values[bounds.columns] = getattr(bounds, name)
            bound = writer.double(values.reshape(shape))
            x = writer.add("Where", writer.add(beyond, x, bound), bound, x)
    return x


def _arrange(writer: Writer, x: str, layout: MapReader) -> str:
    """Give maps of shape (rows, channels, height, width)."""
    *sides, channels = layout.sample_shape
    stored = 1 if layout.repeats_grey else channels
    height, width = (1, layout.given_length) if layout.reads_signals else sides
    width = -1 if layout.any_length else width
    if layout.channels_first:
        x = writer.reshape_rows(x, stored, height, width)
    else:
        x = writer.reshape_rows(x, height, width, stored)
        x = writer.add("Transpose", x, perm=(0, 3, 1, 2))
    if layout.repeats_grey:
        x = writer.add("Concat", *[x] * channels, axis=1)
    if (length := sides[-1]) < width:  # in training, the rest was always NaN
        x = writer.add("Gather", x, writer.constant(np.arange(length), np.int64), axis=3)
    return x


def _impute_and_scale(writer: Writer, x: str, scaling: Scaling) -> str:
    if scaling.medians is not None:
        missing = writer.add("IsNaN", x)
        x = writer.add("Where", missing, writer.double(scaling.medians), x)
    scaled = _scale(writer, x, scaling, scaling.center.shape)
    if not len(scaling.indicated):
        return scaled
    indicators = writer.cast(writer.columns(missing, scaling.indicated), np.float32)
    return writer.add("Concat", scaled, indicators, axis=1)


def _scale(writer: Writer, x: str, scaling: Scaling, shape: tuple[int, ...]) -> str:
    """From float64 to float32: a centre rounded first would lose the digits that vary."""
    if scaling.center.any():
        x = writer.add("Sub", x, writer.double(scaling.center.reshape(shape)))
    if (scaling.scale != 1).any():
        x = writer.add("Div", x, writer.double(scaling.scale.reshape(shape)))
    x = writer.cast(x, np.float32)
    if not scaling.soft_clip:
        return x
    x = writer.add("Clip", x, writer.constant(-SOFT_CLIP_LIMIT), writer.constant(SOFT_CLIP_LIMIT))
    square = writer.add("Mul", writer.add("Mul", x, x), writer.constant(SOFT_CLIP_BOUND**-2))
    return writer.add("Div", x, writer.add("Sqrt", writer.add("Add", square, writer.constant(1))))


def _add_classes(writer: Writer, logits: str, targets: Classes) -> None:
    classes = _plain_labels(targets.classes)
    is_softmax = targets.activation == "softmax"
    if not is_softmax and targets.n_outputs > 1:
        present = writer.cast(writer.add("Greater", logits, writer.constant(0)), np.int64)
        writer.add_output("label", present, classes.shape, np.int64)
        writer.add_output("probabilities", writer.add("Sigmoid", logits), classes.shape)
        return
    if not is_softmax:  # one logistic output is a softmax whose first logit is zero
        logits = writer.add("Pad", logits, writer.constant([0, 1, 0, 0], np.int64))
    chosen = writer.add("ArgMax", logits, axis=1, keepdims=0)
    labels = writer.add("Gather", writer.constant(classes, classes.dtype), chosen)
    writer.add_output("label", labels, (), classes.dtype)
    writer.add_output("probabilities", writer.add("Softmax", logits, axis=1), classes.shape)


def _plain_labels(classes: np.ndarray) -> np.ndarray:
    """The labels as bool, int64 (uint64 if they need it), float64 or string objects."""
    labels = np.array(classes.tolist())
    if labels.dtype.kind in "US":
        return labels.astype(object)
    if classes.dtype.kind == "u" and labels.dtype.kind != "i":
        return classes.astype(np.uint64)
    if classes.dtype.kind in "mM" or labels.dtype.kind not in "biuf":
        raise TypeError(f"ONNX has no type for labels such as {classes[-1]!r}.")
    return labels


def _add_values(writer: Writer, x: str, samples: str, targets: Values) -> None:
    if targets.activation == "exp":
        x = writer.add("Exp", x)
    x = writer.add("Mul", writer.cast(x, np.float64), writer.double(targets.spread))
    x = writer.add("Add", x, writer.double(targets.center))
    if targets.trend:
        x = writer.add("Add", x, _trend(writer, samples, targets.trend))
    x = writer.cast(x, dtype := output_dtype(targets.center, targets.spread))
    if targets.goal.levels:
        x = writer.sort_rows(x, targets.n_outputs)
    writer.add_output("variable", x, (targets.n_outputs,), dtype)


def _trend(writer: Writer, samples: str, trend: Trend) -> str:
    offsets = writer.add("Sub", samples, writer.double(trend.center))
    is_near = writer.add("LessOrEqual", writer.add("Abs", offsets), writer.double(trend.reach))
    offsets = writer.add("Where", is_near, offsets, writer.double(0))
    offsets = writer.add("Min", offsets, writer.double(trend.limit))
    offsets = writer.add("Max", offsets, writer.double(-trend.limit))
    return writer.add("MatMul", offsets, writer.double(trend.slopes.T))
