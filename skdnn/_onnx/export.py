"""An estimator's whole prediction as a graph: reading X, the layers, and the outputs."""

from typing import Any

import numpy as np
import onnx

from skdnn._estimators.base import BaseNetwork
from skdnn._estimators.shapes import Layout
from skdnn._network.scaling import SOFT_CLIP_BOUND, Scaling
from skdnn._onnx.graph import Graph
from skdnn._onnx.layers import add_layers

SOFT_CLIP_LIMIT = 1e9  # keeps the square finite, and is far past where the curve is flat


def export(estimator: BaseNetwork) -> onnx.ModelProto:
    fitted = estimator._current()
    fitted.check_finite()
    graph = Graph()
    x = _read_samples(graph, fitted.layout, fitted.model.scaling)
    x = add_layers(graph, x, fitted.model)
    add_outputs = _add_classes if hasattr(estimator, "classes_") else _add_values
    add_outputs(graph, x, estimator)
    return graph.to_model(type(estimator).__name__)


def _read_samples(graph: Graph, layout: Layout, scaling: Scaling) -> str:
    """Give scaled rows of a table, or maps of shape (rows, channels, height, width)."""
    x = graph.add_input("X", layout.given_shape)
    *sides, channels = layout.sample_shape
    if not sides:
        return _impute_and_scale(graph, x, scaling)
    height, width = (1, *sides)[-2:]
    if layout.channels_first:
        x = graph.reshape_rows(x, channels, height, width)
    else:
        x = graph.reshape_rows(x, height, width, channels)
        x = graph.add("Transpose", x, perm=(0, 3, 1, 2))
    return _scale(graph, graph.cast(x, np.float64), scaling, (channels, 1, 1))


def _impute_and_scale(graph: Graph, x: str, scaling: Scaling) -> str:
    values = graph.cast(x, np.float64)
    if scaling.medians is not None:
        missing = graph.add("IsNaN", x)
        values = graph.add("Where", missing, graph.constant(scaling.medians, np.float64), values)
    scaled = _scale(graph, values, scaling, scaling.center.shape)
    if not len(scaling.indicated):
        return scaled
    indicators = graph.cast(graph.columns(missing, scaling.indicated), np.float32)
    return graph.add("Concat", scaled, indicators, axis=1)


def _scale(graph: Graph, x: str, scaling: Scaling, shape: tuple[int, ...]) -> str:
    """From float64 to float32: a centre rounded first would lose the digits that vary."""
    if scaling.center.any():
        x = graph.add("Sub", x, graph.constant(scaling.center.reshape(shape), np.float64))
    if (scaling.scale != 1).any():
        x = graph.add("Div", x, graph.constant(scaling.scale.reshape(shape), np.float64))
    x = graph.cast(x, np.float32)
    if not scaling.soft_clip:
        return x
    x = graph.add("Clip", x, graph.constant(-SOFT_CLIP_LIMIT), graph.constant(SOFT_CLIP_LIMIT))
    square = graph.add("Mul", graph.add("Mul", x, x), graph.constant(SOFT_CLIP_BOUND**-2))
    return graph.add("Div", x, graph.add("Sqrt", graph.add("Add", square, graph.constant(1))))


def _add_classes(graph: Graph, logits: str, classifier: Any) -> None:
    classes = _plain_labels(classifier.classes_)
    is_softmax = classifier.out_activation_ == "softmax"
    if not is_softmax and classifier.n_outputs_ > 1:
        present = graph.cast(graph.add("Greater", logits, graph.constant(0)), np.int64)
        graph.add_output("label", present, classes.shape, np.int64)
        graph.add_output("probabilities", graph.add("Sigmoid", logits), classes.shape)
        return
    if not is_softmax:  # one logistic output is a softmax whose first logit is zero
        logits = graph.add("Pad", logits, graph.constant([0, 1, 0, 0], np.int64))
    chosen = graph.add("ArgMax", logits, axis=1, keepdims=0)
    labels = graph.add("Gather", graph.constant(classes, classes.dtype), chosen)
    graph.add_output("label", labels, (), classes.dtype)
    graph.add_output("probabilities", graph.add("Softmax", logits, axis=1), classes.shape)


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


def _add_values(graph: Graph, x: str, regressor: Any) -> None:
    if regressor.out_activation_ == "exp":
        x = graph.add("Exp", x)
    x = graph.cast(x, np.float64)
    x = graph.add("Mul", x, graph.constant(regressor.target_scale_, np.float64))
    x = graph.add("Add", x, graph.constant(regressor.target_center_, np.float64))
    graph.add_output("variable", graph.cast(x, np.float32), (regressor.n_outputs_,))
