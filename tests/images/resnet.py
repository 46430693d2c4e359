"""A narrow ResNet in the files of timm, and its forward pass in float64 NumPy."""

import json

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

NAME = "timm/resnet18.a1_in1k"
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BLOCKS = ["layer1.0", "layer1.1", "layer2.0", "layer3.0", "layer4.0"]
WIDTHS = [3, 3, 4, 5, 6]


def stride_of(block):
    return 1 if block.startswith("layer1") else 2


def random_arrays(bottleneck=False):
    rng, arrays = np.random.default_rng(0), {}

    def unit(convolution, norm, inputs, outputs, size):
        shape = outputs, inputs, size, size
        arrays[f"{convolution}.weight"] = rng.normal(0, 1 / size / np.sqrt(inputs), shape)
        for name in ("weight", "running_var"):
            arrays[f"{norm}.{name}"] = rng.uniform(0.7, 1.3, outputs)
        arrays[f"{norm}.bias"], arrays[f"{norm}.running_mean"] = rng.normal(
            [[0.3], [0]], 0.1, (2, outputs)
        )

    unit("conv1", "bn1", 3, channels := WIDTHS[0], 7)
    for block, width in zip(BLOCKS, WIDTHS, strict=True):
        steps = [(width, 1), (width, 3), (2 * width, 1)] if bottleneck else [(width, 3)] * 2
        before = channels
        for i, (outputs, size) in enumerate(steps, 1):
            unit(f"{block}.conv{i}", f"{block}.bn{i}", channels, outputs, size)
            channels = outputs
        if channels != before:
            unit(f"{block}.downsample.0", f"{block}.downsample.1", before, channels, 1)
    arrays["fc.weight"], arrays["fc.bias"] = rng.normal(size=(10, channels)), np.zeros(10)
    counter = {"bn1.num_batches_tracked": np.array(7)}
    return {name: x.astype(np.float32) for name, x in arrays.items()} | counter


def write_resnet(folder, arrays=None, architecture="resnet18", **others):
    config = {"architecture": architecture, "pretrained_cfg": {"mean": MEAN, "std": STD}}
    (folder / "config.json").write_text(json.dumps(config | others))
    save_file = pytest.importorskip("safetensors.numpy").save_file
    save_file(arrays or random_arrays(), folder / "model.safetensors")
    return folder


def features(arrays, images):
    """What feeds the output layer, for channels-last pixels from 0 to 1."""

    def windows(x, size, stride, border=0.0):
        margins = [(0, 0), *[(size // 2, size // 2)] * 2, (0, 0)]
        x = np.pad(x, margins, constant_values=border)
        return sliding_window_view(x, (size, size), (1, 2))[:, ::stride, ::stride]

    def unit(x, convolution, norm, stride=1):
        weights = arrays[f"{convolution}.weight"]
        x = np.einsum("nhwcij,ocij->nhwo", windows(x, weights.shape[-1], stride), weights)
        x = (x - arrays[f"{norm}.running_mean"]) / np.sqrt(arrays[f"{norm}.running_var"] + 1e-5)
        return x * arrays[f"{norm}.weight"] + arrays[f"{norm}.bias"]

    x = unit((images - MEAN) / STD, "conv1", "bn1", 2).clip(0)
    x = windows(x, 3, 2, -np.inf).max(axis=(4, 5))
    for block in BLOCKS:
        stride = stride_of(block)
        strides = (1, stride, 1) if f"{block}.conv3.weight" in arrays else (stride, 1)
        y = x
        for i, own in enumerate(strides, 1):
            y = unit(y.clip(0), f"{block}.conv{i}", f"{block}.bn{i}", own)
        if f"{block}.downsample.0.weight" in arrays:
            x = unit(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        x = (x + y).clip(0)
    return x.mean(axis=(1, 2))
