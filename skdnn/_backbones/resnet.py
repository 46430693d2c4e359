"""The ResNets of timm (Wightman 2019), as graphs that can be run or trained further."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from skdnn._backbones.backbone import IMAGENET_MEAN, IMAGENET_STD, Backbone
from skdnn._graph.architecture import Architecture
from skdnn._graph.assembly import build_graph
from skdnn._graph.nodes import BatchNorm as BatchNormNode
from skdnn._graph.nodes import Convolution
from skdnn._graph.shapes import Pair, Shape
from skdnn._inputs.scaling import Scaling
from skdnn._plan.model import Model
from skdnn._plan.prediction import predict
from skdnn._rules import Rule, brief, instance, real, sequence
from skdnn.layers import Activation, BatchNorm, Conv, GlobalPool, Layer, Pool, Residual

ARCHITECTURES = ("resnet18", "resnet34", "resnet50", "resnet101", "resnet152")
# What the estimators' "auto" parameters come to with such a body.
PARAMS = {
    "filters": (64, 128, 256, 512),
    "conv_dims": 2,
    "kernel_size": 3,
    "first_stride": 2,
    "pool_first": False,
    "unpooled_stages": (),
    "multiscale": False,
    "batch_norm": True,
    "scaling": "standard",
}
# Of timm's arguments, these show in the weights' shapes or act only in its training, ...
_HARMLESS = {"in_chans", "num_classes", "drop_rate", "drop_path_rate", "zero_init_last"}
# ... and these are built only as they are by default.
_BUILT = {"global_pool": "avg", "act_layer": "relu", "output_stride": 32}
_NORM_ARRAYS = ("weight", "bias", "running_mean", "running_var")
_OBJECT = instance("a JSON object", dict)
_LUMINANCE = np.array([0.299, 0.587, 0.114], np.float32)


class ResNet(Backbone):
    """The arrays' shapes give the widths, and their names the blocks."""

    title = "ResNet"

    @staticmethod
    def read_config(config: Mapping[str, Any]) -> dict[str, Any]:
        check_architecture(config["architecture"])
        arguments = _OBJECT.check("model_args", config.get("model_args") or {})
        for name, value in ({"global_pool": config.get("global_pool", "avg")} | arguments).items():
            if name not in _HARMLESS and (name, value) not in _BUILT.items():
                raise ValueError(
                    f"It has {name}={brief(value)} among its model_args, which skdnn does not "
                    f"build. It builds the plain ResNet, with ReLU and average pooling."
                )
        # Older releases of timm wrote these beside the architecture.
        pixels = _OBJECT.check("pretrained_cfg", config.get("pretrained_cfg", config))

        def per_channel(name: str, rule: Rule, usual: tuple[float, ...]) -> tuple[float, ...]:
            return sequence(rule, 1).check(name, pixels.get(name, usual))

        return {
            "architecture": config["architecture"],
            "mean": per_channel("mean", real("(-1e6, 1e6)"), IMAGENET_MEAN),
            "std": per_channel("std", real("(1e-6, 1e6)"), IMAGENET_STD),
        }

    def build_model(self, size: Pair = (224, 224)) -> Model:
        """Its output layer is a stand-in."""
        sample = Shape(size, self.n_channels)
        graph = build_graph(Architecture(layers=(*self._layers, GlobalPool())), sample, 1)
        # timm keeps the statistics of three colours even for a model of other channels.
        center, scale = (
            np.array(x) if len(x) == self.n_channels else np.full(self.n_channels, np.mean(x))
            for x in (self.config["mean"], self.config["std"])
        )
        model = Model(graph, Scaling(center, scale, integer_unit=255.0))
        views = model.arrays_by_node()
        nodes = zip(graph.of_kind(Convolution), graph.of_kind(BatchNormNode), strict=True)
        for (convolution, norm), (first, second) in zip(self._units, nodes, strict=True):
            views[first.name][0][...] = self.arrays[f"{convolution}.weight"].transpose(2, 3, 1, 0)
            for view, name in zip(views[second.name], _NORM_ARRAYS, strict=True):
                view[...] = self.arrays[f"{norm}.{name}"]
        return model

    def usable_size(self, size: Pair) -> Pair:
        if self.n_channels not in (1, 3):
            raise ValueError(f"This ResNet takes {self.n_channels} channels, but pictures have 3.")
        return size

    def features(self, pictures: np.ndarray, n_threads: int | None) -> np.ndarray:
        if (size := pictures.shape[1:3]) not in self._models:
            self._models[size] = self.build_model(size)
        model = self._models[size]
        if self.n_channels == 1:
            pictures = (pictures * (_LUMINANCE / 255)).sum(axis=-1, keepdims=True)
        return predict(model, pictures, np.float32, n_threads, target=model.graph.nodes[-2].name)

    def _take_weights(self, arrays: Mapping[str, Any]) -> None:
        self._models: dict[Pair, Model] = {}
        self._units: list[tuple[str, str]] = []  # convolutions and norms, in the graph's order

        def unit(convolution: str, norm: str, inputs: int, size: int, strides: int) -> list[Any]:
            filters = len(self._take(arrays, f"{convolution}.weight", None, inputs, size, size))
            *_, variances = (self._take(arrays, f"{norm}.{x}", filters) for x in _NORM_ARRAYS)
            if variances.min() < 0:
                raise ValueError(f"{norm}.running_var contains a negative number.")
            self._units.append((convolution, norm))
            return [Conv(filters, size, strides=strides, padding=size // 2), BatchNorm()]

        self.n_channels = self._take(arrays, "conv1.weight", None, None, 7, 7).shape[1]
        stem = unit("conv1", "bn1", self.n_channels, 7, 2)
        self._layers: list[Layer] = [*stem, Activation(), Pool("max", 3, strides=2, padding=1)]
        width = stem[0].filters
        for block, strides in _blocks(arrays):
            is_bottleneck = f"{block}.conv3.weight" in arrays
            steps = [(1, 1), (3, strides), (1, 1)] if is_bottleneck else [(3, strides), (3, 1)]
            body, shortcut, inputs, skip = [], [], width, f"{block}.downsample"
            for i, step in enumerate(steps, 1):
                convolution, norm = unit(f"{block}.conv{i}", f"{block}.bn{i}", width, *step)
                body += [convolution, norm, Activation()]
                width = convolution.filters
            if strides > 1 or width != inputs or f"{skip}.0.weight" in arrays:
                self._take(arrays, f"{skip}.0.weight", width, inputs, 1, 1)
                shortcut = unit(f"{skip}.0", f"{skip}.1", inputs, 1, strides)
            self._layers += [Residual(body[:-1], shortcut), Activation()]
        self.n_features = width

    def _is_spare(self, name: str) -> bool:
        return name.startswith("fc.") or name.endswith(".num_batches_tracked")


def check_architecture(name: Any) -> None:
    if name not in ARCHITECTURES:
        raise ValueError(
            f"The architecture {brief(name)} is not supported. Choose one of timm's "
            f"{', '.join(ARCHITECTURES)}, such as 'timm/resnet18.a1_in1k'."
        )


def _blocks(arrays: Mapping[str, Any]) -> Iterator[tuple[str, int]]:
    """Each block's name and stride."""
    for stage in range(1, 5):
        count = sum(bool(re.fullmatch(rf"layer{stage}\.\d+\.conv1\.weight", x)) for x in arrays)
        for number in range(max(count, 1)):
            yield f"layer{stage}.{number}", 2 if stage > 1 and number == 0 else 1
