"""A workload in PyTorch: a bare loop with fused Adam. `torch.compile` is slower at these sizes."""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from benchmarks.data import load
from benchmarks.workloads import LEARNING_RATE, Workload

# Adam's moments decay into denormals. Threads inherit the mode, so set it before any exists.
torch.set_flush_denormal(True)
warnings.filterwarnings("ignore", message="Using padding='same' with even kernel")

Layers = list[tuple[Tensor, Tensor]]


def train(workload: Workload) -> Callable[[], dict]:
    X, y = map(torch.from_numpy, load(workload))
    if workload.filters:
        X = X.reshape(-1, *workload.image_shape)
    if workload.classes == 2:
        y, loss_function = y.float()[:, None], F.binary_cross_entropy_with_logits
    else:
        loss_function = F.cross_entropy

    def run() -> dict:
        torch.manual_seed(0)
        layers = [_initial_layer(*layer) for layer in workload.initial_weights()]
        norms = [
            torch.nn.BatchNorm2d(len(w)) for w, _ in layers if workload.residual and w.ndim > 2
        ]
        parameters = [tensor for layer in layers for tensor in layer]
        parameters += [tensor for norm in norms for tensor in norm.parameters()]
        optimiser = torch.optim.Adam(parameters, lr=LEARNING_RATE, fused=True)
        for _ in range(workload.epochs):
            losses = []
            for rows in torch.randperm(len(X)).split(workload.batch):
                logits = _forward(workload, layers, norms, X.index_select(0, rows))
                loss = loss_function(logits, y.index_select(0, rows))
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                losses.append(loss.item())
        return {"loss": sum(losses) / len(losses)}

    return run


def _initial_layer(shape: tuple[int, ...], deviation: float) -> tuple[Tensor, Tensor]:
    *inputs, n_outputs = shape
    weights = torch.empty(n_outputs, *inputs).normal_(std=deviation)
    if weights.ndim == 4:
        weights = weights.permute(0, 3, 1, 2)  # channels stay last in memory
    return weights.requires_grad_(), torch.zeros(n_outputs, requires_grad=True)


def _forward(workload: Workload, layers: Layers, norms: list, x: Tensor) -> Tensor:
    remaining, remaining_norms = iter(layers), iter(norms)

    def convolve(x: Tensor, stride: int = 1) -> Tensor:
        weights, bias = next(remaining)
        padding = "same" if stride == 1 else workload.kernel // 2
        x = F.conv2d(x, weights, None if norms else bias, stride, padding)
        return next(remaining_norms)(x) if norms else x

    if workload.filters:
        x = x.permute(0, 3, 1, 2)
        for stage in range(len(workload.filters)):
            x = convolve(x, 1 if stage else workload.stride)
            if workload.residual:
                x = convolve(convolve(x.relu_()).relu_()).add_(x)
            # Pooling before ReLU gives the same values for a quarter of the ReLU's work.
            x = F.max_pool2d(x, workload.pool).relu_()
        x = x.permute(0, 2, 3, 1).flatten(1) if workload.hidden else x.mean((2, 3))
    for _ in workload.hidden:
        x = F.linear(x, *next(remaining)).relu_()
    return F.linear(x, *next(remaining))
