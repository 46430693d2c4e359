"""Jobs for ResNet-18 on 224×224 images. Speed does not depend on the weights, so they are new."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.data import load
from benchmarks.systems.estimators import textbook
from benchmarks.systems.predicting import fastest_onnx_predictor
from benchmarks.workloads import LEARNING_RATE, Workload

TUNING = Workload("resnet18-tune", 128, (224, 224, 3), 10, batch=16, epochs=1, filters=(64,))
PREDICTED_ROWS = 64


def blocks() -> Iterator[tuple[int, int, int]]:
    """Each residual block's input channels, filters and stride."""
    for stage, filters in enumerate((64, 128, 256, 512)):
        yield (filters // 2, filters, 2) if stage else (filters, filters, 1)
        yield filters, filters, 1


def count_flops(training: bool) -> int:
    stem, body, side = 112 * 112 * 7 * 7 * 3 * 64, 0, 56
    for channels, filters, stride in blocks():
        side //= stride
        body += side * side * filters * (9 * (channels + filters) + channels * (stride > 1))
    return 2 * (TUNING.rows * (2 * stem + 3 * body) if training else PREDICTED_ROWS * (stem + body))


def predict(system: str) -> Callable[[], dict]:
    X, y = load(TUNING)
    model = _estimator().fit(X[:32], y[:32])
    X, predictor = X[:PREDICTED_ROWS], model.predict_proba
    if system == "onnxruntime":
        predictor, _ = fastest_onnx_predictor(model, X[:16], calls=1)
    return lambda: {"check": float(predictor(X).max(axis=1).mean())}


def tune(system: str) -> Callable[[], dict]:
    X, y = load(TUNING)
    if system == "pytorch":
        return partial(_tune_with_pytorch, X, y)
    return lambda: {"check": float(_estimator().fit(X, y).loss_)}


def freeze(trains: bool) -> Callable[[], dict]:
    """A default fit of a new head on a frozen body, or else one pass of that body."""
    from sklearn.frozen import FrozenEstimator

    from skdnn import CNNClassifier

    X, y = load(TUNING)
    body = _estimator().fit(X[:32], y[:32])
    if not trains:
        return lambda: {"check": float(body.transform(X).mean())}
    still = {"random_shift": 0, "random_flip": False}
    head = CNNClassifier(pretrained=FrozenEstimator(body), freeze="all", random_state=0, **still)
    return lambda: {"check": float(head.fit(X, y).loss_)}


def _estimator() -> Any:
    from skdnn import CNNClassifier
    from skdnn.layers import Activation, BatchNorm, Conv, GlobalPool, Pool, Residual

    def unit(filters: int, size: int, stride: int) -> list:
        return [Conv(filters, size, strides=stride, padding=size // 2), BatchNorm()]

    layers = [*unit(64, 7, 2), Activation(), Pool("max", 3, strides=2, padding=1)]
    for _, filters, stride in blocks():
        body = [*unit(filters, 3, stride), Activation(), *unit(filters, 3, 1)]
        layers += [Residual(body, unit(filters, 1, stride) if stride > 1 else ()), Activation()]
    return textbook(
        CNNClassifier,
        layers=[*layers, GlobalPool()],
        learning_rate="constant",
        learning_rate_init=LEARNING_RATE,
        alpha=0.0,
        batch_size=TUNING.batch,
        max_iter=1,
        random_state=0,
    )


def _tune_with_pytorch(X: np.ndarray, y: np.ndarray) -> dict:
    import torch
    from torch import nn

    def unit(channels: int, filters: int, size: int, stride: int) -> nn.Module:
        convolution = nn.Conv2d(channels, filters, size, stride, size // 2, bias=False)
        nn.init.kaiming_normal_(convolution.weight)  # as in skdnn, so that the losses compare
        return nn.Sequential(convolution, nn.BatchNorm2d(filters))

    class Block(nn.Module):
        def __init__(self, channels: int, filters: int, stride: int) -> None:
            super().__init__()
            self.first, self.second = (
                unit(channels, filters, 3, stride),
                unit(filters, filters, 3, 1),
            )
            self.shortcut = unit(channels, filters, 1, stride) if stride > 1 else nn.Identity()

        def forward(self, x: Any) -> Any:
            return self.second(self.first(x).relu_()).add_(self.shortcut(x)).relu_()

    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    network = nn.Sequential(
        unit(3, 64, 7, 2),
        nn.MaxPool2d(3, 2, 1),
        nn.ReLU(inplace=True),
        *(Block(*block) for block in blocks()),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(512, TUNING.classes),
    ).to(memory_format=torch.channels_last)
    optimiser = torch.optim.Adam(network.parameters(), lr=LEARNING_RATE, fused=True)
    images, labels, losses = torch.from_numpy(X), torch.from_numpy(y), []
    for rows in torch.randperm(len(X)).split(TUNING.batch):
        loss = nn.functional.cross_entropy(network(images[rows].permute(0, 3, 1, 2)), labels[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return {"check": sum(losses) / len(losses)}
