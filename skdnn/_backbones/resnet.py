"""Reads the ResNets of timm (Wightman 2019) from their files, with no PyTorch."""

import importlib
import json
import re
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from skdnn._data.arrays import copy_checked
from skdnn._graph.architecture import Architecture
from skdnn._graph.assembly import build_graph
from skdnn._graph.shapes import Shape
from skdnn._inputs.scaling import Scaling
from skdnn._plan.model import Model
from skdnn.layers import Activation, BatchNorm, Conv, GlobalPool, Layer, Pool, Residual

ARCHITECTURES = ("resnet18", "resnet34", "resnet50", "resnet101", "resnet152")
FILES = ("config.json", "model.safetensors")
# What the estimators' "auto" parameters come to with such a body.
PARAMS = {
    "filters": (64, 128, 256, 512),
    "conv_dims": 2,
    "kernel_size": 3,
    "first_stride": 2,
    "pool_first": False,
    "unpooled_stages": (),
    "multiscale": False,
    "head": "gap",
    "hidden_layer_sizes": (),
    "batch_norm": True,
    "scaling": "standard",
}
_NORM_ARRAYS = ("weight", "bias", "running_mean", "running_var")


def load_resnet(source: str | PathLike) -> Model:
    """Its output layer is a stand-in."""
    config_file, weights_file = _find_files(source)
    try:
        config = json.loads(config_file.read_bytes())
        architecture, pixels = config["architecture"], config["pretrained_cfg"]
        scaling = Scaling(np.empty(3), np.empty(3), integer_unit=255.0)
        copy_checked(scaling.center, pixels["mean"], "mean")
        copy_checked(scaling.scale, pixels["std"], "std")
    except (KeyError, TypeError, ValueError) as error:
        raise _unreadable(config_file, f"it is not a timm model's ({error!r})") from error
    _check_architecture(architecture)
    safetensors = _import("safetensors")
    try:
        arrays = _import("safetensors.numpy").load_file(weights_file)
    except (safetensors.SafetensorError, TypeError) as error:
        raise _unreadable(weights_file, str(error)) from error
    try:
        return _build(arrays, scaling)
    except (KeyError, IndexError, ValueError) as error:
        raise _unreadable(weights_file, f"it does not hold a {architecture} ({error!r})") from error


def _find_files(source: str | PathLike) -> list[Path]:
    if (folder := Path(source)).is_dir():
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            raise ValueError(
                f"The folder {folder} lacks {missing[0]}; it needs {' and '.join(FILES)}."
            )
        return [folder / name for name in FILES]
    if not (isinstance(source, str) and source.startswith("timm/")):
        raise ValueError(
            f"pretrained={source!r} is no folder, and no name of a timm model, such as "
            f"'timm/resnet18.a1_in1k'."
        )
    _check_architecture(source.removeprefix("timm/").partition(".")[0])
    hub = _import("huggingface_hub")
    try:
        return [Path(hub.hf_hub_download(source, name)) for name in FILES]
    except Exception as error:  # its client's errors have no common base
        raise OSError(
            f"{source} could not be fetched from the Hugging Face Hub ({type(error).__name__}). "
            f"Check the name and the connection, or pass a folder that holds {' and '.join(FILES)}."
        ) from error


def _check_architecture(name: Any) -> None:
    if name not in ARCHITECTURES:
        raise ValueError(
            f"The architecture {name!r} is not supported. Choose one of timm's "
            f"{', '.join(ARCHITECTURES)}, such as 'timm/resnet18.a1_in1k'."
        )


def _import(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError(
            "A timm model needs two more packages: pip install huggingface_hub safetensors"
        ) from error


def _unreadable(file: Path, reason: str) -> ValueError:
    return ValueError(f"{file} cannot be read: {reason}. Delete it, and fetch it again.")


def _build(arrays: Mapping[str, np.ndarray], scaling: Scaling) -> Model:
    """The arrays' shapes give the widths, and their names the blocks."""
    # Each convolution and its normalisation, in the graph's order.
    units: list[tuple[str, str]] = []

    def unit(convolution: str, norm: str, strides: int) -> list[Layer]:
        units.append((convolution, norm))
        filters, _, size, _ = arrays[f"{convolution}.weight"].shape
        return [Conv(filters, size, strides=strides, padding=size // 2), BatchNorm()]

    layers = [*unit("conv1", "bn1", 2), Activation(), Pool("max", 3, strides=2, padding=1)]
    for block, strides in _blocks(arrays):
        depth = 3 if f"{block}.conv3.weight" in arrays else 2
        body: list[Layer] = []
        for i in range(1, depth + 1):  # the first 3×3 convolution takes the stride
            body += unit(f"{block}.conv{i}", f"{block}.bn{i}", strides if i == depth - 1 else 1)
            body += [Activation()] * (i < depth)
        skip = f"{block}.downsample"
        shortcut = unit(f"{skip}.0", f"{skip}.1", strides) if f"{skip}.0.weight" in arrays else []
        layers += [Residual(body, shortcut), Activation()]
    graph = build_graph(Architecture(layers=(*layers, GlobalPool())), Shape((224, 224), 3), 1)
    model = Model(graph, scaling)
    views = model.views()
    for i, (convolution, norm) in enumerate(units):
        weights = arrays[f"{convolution}.weight"].transpose(2, 3, 1, 0)
        copy_checked(views["coefs"][i], weights, convolution)
        for role, name in zip(
            ("scales", "offsets", "means", "variances"), _NORM_ARRAYS, strict=True
        ):
            copy_checked(views[f"batch_norm_{role}"][i], arrays[f"{norm}.{name}"], norm)
    return model


def _blocks(arrays: Mapping[str, np.ndarray]) -> Iterator[tuple[str, int]]:
    """Each block's name and stride."""
    for stage in range(1, 5):
        count = sum(bool(re.fullmatch(rf"layer{stage}\.\d+\.conv1\.weight", x)) for x in arrays)
        for number in range(max(count, 1)):
            yield f"layer{stage}.{number}", 2 if stage > 1 and number == 0 else 1
