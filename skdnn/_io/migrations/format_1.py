"""Brings a state of format 1 up to format 2.

Format 1 saved the parameters from which the first release built its layers. This is that release's
builder, frozen: a change here would change what those files mean.
"""

from collections.abc import Mapping
from math import nan
from typing import Any

from skdnn._graph import nodes
from skdnn._graph.graph import INPUT, OUTPUT, Graph, GraphBuilder
from skdnn._graph.shapes import NO_MARGINS, Pair, Shape
from skdnn._io.plain import graph_to_plain

# The parameters that format 2 added, each with the value that a model of format 1 was fitted with.
ADDED = {
    **dict.fromkeys(("layers", "transform_layer", "pretrained", "image_size")),
    **dict.fromkeys(("residual", "calibrate", "linear_trend", "input_gains"), False),
    **dict.fromkeys(("average_flips", "average_weights"), False),
    **dict.fromkeys(("random_rotation", "random_zoom"), 0.0),
    **{"n_networks": 1, "output_init_scale": 1.0, "freeze": 0, "quantile": 0.5, "power": 1.5},
    "categorical_features": "from_dtype",
}
_TARGETS = ("classes_", "out_activation_", "target_center_", "target_scale_")
_HISTORY = (
    *("n_iter_", "t_", "loss_", "best_loss_", "loss_curve_"),
    *("validation_scores_", "best_validation_score_"),
)
_DERIVED = (
    *("resolved_params_", "n_features_in_", "n_layers_", "n_outputs_", "n_parameters_"),
    *("input_shape_", "embedded_columns_", "indicator_columns_"),
)


def migrate(state: Mapping[str, Any]) -> dict[str, Any]:
    if "_fitted" not in state and "n_features_in_" not in state:
        return dict(state)
    old = state["_fitted"]
    history = {name: state[name] for name in _HISTORY}
    fitted = {
        "params": old["settings"] | {"scoring": state["resolved_params_"]["scoring"]},
        "layout": old["layout"] | {"any_length": False, "repeats_grey": False},
        "scaling": old["scaling"] | {"integer_unit": 1.0},
        "graph": graph_to_plain(_Stack(old["blueprint"]).build()),
        "arrays": old["arrays"],
        "solver": old["solver"] | _losses_at_rest(old["settings"], history),
        "moments": old["moments"],
        "targets": {name: state[name] for name in _TARGETS if name in state},
        "history": history | {"plain_loss_curve_": [nan] * len(history["loss_curve_"])},
        "is_pretrained": False,
        **dict.fromkeys(("encoder", "narrowing", "profile", "automatic_layers")),
    }
    moved = (*_TARGETS, *_HISTORY, *_DERIVED)
    return {name: x for name, x in state.items() if name not in moved} | {"_fitted": fitted}


def _losses_at_rest(settings: Mapping[str, Any], history: Mapping[str, Any]) -> dict[str, Any]:
    """A last call of several epochs was a `fit`."""
    is_at_rest = settings["learning_rate"] in ("cosine", "one_cycle") and history["n_iter_"] > 1
    last = history["loss_"] if is_at_rest else None
    first = history["loss_curve_"][0] if is_at_rest else None
    return {"first_loss": first, "settled_loss": last, "recent_loss": last}


class _Stack:
    def __init__(self, blueprint: Mapping[str, Any]) -> None:
        self.blueprint, self.last = blueprint, INPUT
        self.builder = GraphBuilder(Shape.of(tuple(blueprint["sample_shape"])))

    def build(self) -> Graph:
        blueprint = self.blueprint
        if blueprint["filters"]:
            self.add_stages()
        elif blueprint["embedded_columns"]:
            self.add(
                nodes.PeriodicEmbedding,
                name="embedding",
                columns=blueprint["embedded_columns"],
                n_frequencies=blueprint["embedding_frequencies"],
                n_features=blueprint["embedding_features"],
            )
        for size in blueprint["hidden_layer_sizes"] if blueprint["head"] == "fc" else ():
            self.add_hidden(nodes.Dense, size)
            self.add(nodes.Dropout, rate=blueprint["dropout"])
        self.add(nodes.Dense, name=OUTPUT, units=blueprint["n_outputs"], trains_bias=True)
        return self.builder.graph()

    @property
    def shape(self) -> Shape:
        return self.builder.shapes[self.last]

    def add(self, kind: type[nodes.Node], **fields: Any) -> None:
        self.last = self.builder.add(kind, self.last, **fields)

    def add_hidden(self, kind: type[nodes.Affine], units: int, **geometry: Any) -> None:
        blueprint, function = self.blueprint, self.blueprint["activation"]
        pieces = blueprint["maxout_pieces"] if function == "maxout" else 1
        self.add(kind, units=units * pieces, trains_bias=not blueprint["batch_norm"], **geometry)
        if blueprint["batch_norm"]:
            self.add(nodes.BatchNorm)
        if function == "maxout":
            self.add(nodes.Maxout, pieces=pieces)
            return
        bounds = blueprint["rrelu_bounds"]
        slopes = {
            "leaky_relu": blueprint["negative_slope"],
            "prelu": 0.25,
            "rrelu": sum(bounds) / 2,
        }
        self.add(
            nodes.Activation,
            function=function,
            negative_slope=slopes.get(function, 0.0),
            slope_bounds=bounds if function == "rrelu" else None,
        )

    def add_stages(self) -> None:
        blueprint, one = self.blueprint, (1, 1)
        kernel, strides, dilation = map(self.pair, ("kernel_size", "strides", "dilation"))
        self.add(
            nodes.Augmentation, max_shift=blueprint["random_shift"], flips=blueprint["random_flip"]
        )
        for stage, filters in enumerate(blueprint["filters"]):
            if stage:
                self.add(nodes.Dropout, rate=0.0)  # a warm start may give each stage a rate
            for number in range(blueprint["convs_per_stage"]):
                self.add_convolution(filters, kernel, one if number else strides, dilation)
            for _ in range(blueprint["mlpconv_layers"]):
                self.add_convolution(filters, one, one, one)
            if blueprint["pooling"] is not None:
                self.add_pooling()
        if blueprint["head"] == "gap":
            self.add(nodes.GlobalPooling, reduction="average")
        else:
            self.add(nodes.Flatten)
        self.add(nodes.Dropout, rate=blueprint["dropout"])

    def add_convolution(self, filters: int, kernel: Pair, strides: Pair, dilation: Pair) -> None:
        totals = [
            max(0, (length - 1) // stride * stride + (size - 1) * gap + 1 - length)
            for length, size, stride, gap in zip(
                self.shape.plane, kernel, strides, dilation, strict=True
            )
        ]
        same = tuple((total // 2, total - total // 2) for total in totals)
        padding = same if self.blueprint["padding"] == "same" else NO_MARGINS
        geometry = {"window": kernel, "strides": strides, "dilation": dilation, "padding": padding}
        self.add_hidden(nodes.Convolution, filters, **geometry)

    def add_pooling(self) -> None:
        self.add(
            nodes.Pooling,
            reduction=self.blueprint["pooling"],
            window=tuple(map(min, self.pair("pool_size"), self.shape.plane)),
            strides=self.pair("pool_stride" if self.blueprint["pool_stride"] else "pool_size"),
            padding=NO_MARGINS,
        )

    def pair(self, name: str) -> Pair:
        extent = self.blueprint[name]
        lengths = (extent,) if isinstance(extent, int) else extent
        return 1 if len(self.shape.sides) == 1 else lengths[0], lengths[-1]
