"""An estimator's whole prediction as a graph: reading X, the layers, and the outputs."""

import numpy as np
import onnx

from skdnn._data.classes import Classes
from skdnn._data.layout import Layout
from skdnn._data.scaling import SOFT_CLIP_BOUND, Scaling
from skdnn._data.values import Values
from skdnn._io.onnx.nodes import add_networks
from skdnn._io.onnx.writer import Writer
from skdnn._training.state import Fitted

SOFT_CLIP_LIMIT = 1e9  # keeps the square finite, and is far past where the curve is flat


def export(fitted: Fitted) -> onnx.ModelProto:
    fitted.model.check_finite()
    writer = Writer()
    x = _read_samples(writer, fitted.layout, fitted.model.scaling)
    x = add_networks(writer, x, fitted.model)
    match fitted.targets:
        case Classes() as classes:
            _add_classes(writer, x, classes)
        case Values() as values:
            _add_values(writer, x, values)
    return writer.to_model(fitted.reading.owner)


def _read_samples(writer: Writer, layout: Layout, scaling: Scaling) -> str:
    """Give scaled rows of a table, or maps of shape (rows, channels, height, width)."""
    x = writer.add_input("X", layout.given_shape)
    *sides, channels = layout.sample_shape
    if not sides:
        return _impute_and_scale(writer, x, scaling)
    height, width = (1, *sides)[-2:]
    if layout.channels_first:
        x = writer.reshape_rows(x, channels, height, width)
    else:
        x = writer.reshape_rows(x, height, width, channels)
        x = writer.add("Transpose", x, perm=(0, 3, 1, 2))
    return _scale(writer, writer.cast(x, np.float64), scaling, (channels, 1, 1))


def _impute_and_scale(writer: Writer, x: str, scaling: Scaling) -> str:
    values = writer.cast(x, np.float64)
    if scaling.medians is not None:
        missing = writer.add("IsNaN", x)
        values = writer.add("Where", missing, writer.constant(scaling.medians, np.float64), values)
    scaled = _scale(writer, values, scaling, scaling.center.shape)
    if not len(scaling.indicated):
        return scaled
    indicators = writer.cast(writer.columns(missing, scaling.indicated), np.float32)
    return writer.add("Concat", scaled, indicators, axis=1)


def _scale(writer: Writer, x: str, scaling: Scaling, shape: tuple[int, ...]) -> str:
    """From float64 to float32: a centre rounded first would lose the digits that vary."""
    if scaling.center.any():
        x = writer.add("Sub", x, writer.constant(scaling.center.reshape(shape), np.float64))
    if (scaling.scale != 1).any():
        x = writer.add("Div", x, writer.constant(scaling.scale.reshape(shape), np.float64))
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


def _add_values(writer: Writer, x: str, targets: Values) -> None:
    if targets.activation == "exp":
        x = writer.add("Exp", x)
    x = writer.cast(x, np.float64)
    x = writer.add("Mul", x, writer.constant(targets.spread, np.float64))
    x = writer.add("Add", x, writer.constant(targets.center, np.float64))
    writer.add_output("variable", writer.cast(x, np.float32), (targets.n_outputs,))
