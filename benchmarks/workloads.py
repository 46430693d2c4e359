"""The networks and amounts of training that the systems are timed on."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import exp, log, prod, sqrt
from pathlib import Path

LEARNING_RATE = 1e-3
SMALL_STEP_FLOPS = 50e6  # below this, a second thread may cost a system more than it gives
ELEMENTWISE_ACTIVATIONS = (
    "relu",
    "identity",
    "sigmoid",
    "tanh",
    "leaky_relu",
    "prelu",
    "rrelu",
    "elu",
    "selu",
    "gelu",
    "silu",
)


@dataclass(frozen=True)
class Workload:
    """ReLU layers trained by Adam in float32. A stage is a "same" convolution, max-pooled by 2."""

    name: str
    rows: int
    shape: tuple[int, ...]  # (columns,), (length, channels) or (height, width, channels)
    classes: int
    batch: int
    epochs: int
    hidden: tuple[int, ...] = ()  # after convolutions, none means global average pooling
    filters: tuple[int, ...] = ()
    kernel: int = 3
    stride: int = 1  # of the first convolution; above 1 the kernel must be odd
    residual: bool = False  # each stage adds a block of two convolutions, and all are normalised
    networks: int = 1
    density: float | None = None  # the filled share of a sparse table
    fashion_mnist: Path | None = None  # the data's folder; without one it is synthetic

    @property
    def is_signal(self) -> bool:
        return len(self.shape) == 2

    @property
    def image_shape(self) -> tuple[int, ...]:
        return (1, *self.shape) if self.is_signal else self.shape

    @property
    def window(self) -> tuple[int, int]:
        return (1 if self.is_signal else self.kernel, self.kernel)

    @property
    def pool(self) -> tuple[int, int]:
        return (1 if self.is_signal else 2, 2)

    @property
    def is_small(self) -> bool:
        return self.flops_per_row * self.batch < SMALL_STEP_FLOPS

    def layers(self) -> Iterator[tuple[tuple[int, ...], int]]:
        """Each layer's weight shape, outputs last, and the number of positions that it visits."""
        n_inputs = self.shape[0]
        if self.filters:
            height, width, channels = self.image_shape
            height, width = -(-height // self.stride), -(-width // self.stride)
            for n_filters in self.filters:
                yield (*self.window, channels, n_filters), height * width
                for _ in range(2 * self.residual):
                    yield (*self.window, n_filters, n_filters), height * width
                height, width, channels = height // self.pool[0], width // self.pool[1], n_filters
            n_inputs = height * width * channels if self.hidden else channels
        for n_outputs in (*self.hidden, 1 if self.classes == 2 else self.classes):
            yield (n_inputs, n_outputs), 1
            n_inputs = n_outputs

    def initial_weights(self) -> Iterator[tuple[tuple[int, ...], float]]:
        """Each layer's weight shape and deviation. They are skdnn's, so that losses compare."""
        *hidden, last = (shape for shape, _ in self.layers())
        for shape in hidden:
            yield shape, sqrt(2 / prod(shape[:-1]))
        yield last, sqrt(1 / last[0])

    @property
    def flops_per_row(self) -> int:
        """The direct algorithm's: three products a layer, less the first layer's input gradient."""
        multiply_adds = [prod(shape) * positions for shape, positions in self.layers()]
        return 2 * self.networks * (3 * sum(multiply_adds) - multiply_adds[0])

    @property
    def flops(self) -> int:
        return self.flops_per_row * self.rows * self.epochs

    def describe(self) -> str:
        network = "-".join(map(str, self.hidden))
        if self.filters:
            head = f"fc {network}" if self.hidden else "gap"
            parts = [f"filters {'-'.join(map(str, self.filters))}", f"kernel {self.kernel}"]
            parts += [f"stride {self.stride}"] * (self.stride > 1) + ["residual"] * self.residual
            network = ", ".join([*parts, head])
        if self.networks > 1:
            network = f"{self.networks} × {network}"
        shape = "×".join(map(str, self.shape))
        return f"{shape} → {network} → {self.classes}; batch {self.batch}"


def standard(fashion_mnist: Path) -> dict[str, Workload]:
    """The eight workloads of the headline figure."""
    fashion = {"classes": 10, "epochs": 1, "fashion_mnist": fashion_mnist}
    workloads = [
        Workload("dnn-small", 8_000, (20,), classes=2, batch=200, epochs=50, hidden=(100,)),
        Workload("dnn-batch32", 8_000, (30,), classes=5, batch=32, epochs=10, hidden=(64, 64)),
        Workload("dnn-deep", 20_480, (54,), classes=7, batch=256, epochs=3, hidden=(256,) * 3),
        Workload("dnn-fashion", 59_904, (784,), batch=128, hidden=(256, 128), **fashion),
        Workload(
            "cnn-small",
            1_792,
            (8, 8, 1),
            classes=10,
            batch=32,
            epochs=10,
            hidden=(64,),
            filters=(16, 32),
        ),
        Workload(
            "cnn-fashion", 6_400, (28, 28, 1), batch=64, hidden=(128,), filters=(32, 64), **fashion
        ),
        Workload(
            "cnn-colour", 2_560, (32, 32, 3), classes=10, batch=64, epochs=1, filters=(32, 64, 128)
        ),
        Workload("cnn-resnet", 1_920, (32, 32, 3), 10, 64, 1, filters=(16, 32, 64), residual=True),
    ]
    return {workload.name: workload for workload in workloads}


SIGNAL = Workload(
    "cnn-signal", 2_560, (256, 3), classes=6, batch=32, epochs=1, filters=(32, 64, 64), kernel=9
)
WIDE = Workload("dnn-wide", 8_192, (512,), classes=10, batch=256, epochs=1, hidden=(1_024, 1_024))
BAG = Workload("dnn-bag", 4_096, (100,), 10, batch=128, epochs=10, hidden=(128, 128), networks=8)
SPARSE = Workload(
    "sparse", 20_000, (100_000,), classes=5, batch=200, epochs=1, hidden=(32,), density=0.001
)


def random_shapes(count: int = 40, seed: int = 1) -> list[Workload]:
    """Dense and convolutional networks in turn, with about equal amounts of work."""
    rng = random.Random(seed)
    workloads: list[Workload] = []
    while len(workloads) < count:
        index = len(workloads)
        draft = _draw(rng, f"sweep-{index:02}", convolutional=index % 2 == 1)
        steps = min(300, int(6e9 / (draft.flops_per_row * draft.batch)))
        if steps >= 4:  # with fewer, the time would be that of setting up, not of training
            workloads.append(replace(draft, rows=steps // 2 * draft.batch, epochs=2))
    return workloads


def _draw(rng: random.Random, name: str, convolutional: bool) -> Workload:
    def size(low: int, high: int) -> int:
        return round(exp(rng.uniform(log(low), log(high))))

    def sizes(low: int, high: int, count: int) -> tuple[int, ...]:
        return tuple(size(low, high) for _ in range(count))

    table = Workload(name, 0, (size(10, 1_000),), size(2, 30), batch=size(8, 1_024), epochs=0)
    if not convolutional:
        return replace(table, hidden=sizes(10, 2_000, rng.randint(1, 4)))
    stride, stages = rng.choice((1, 1, 2)), rng.randint(1, 3)
    return replace(
        table,
        shape=(*sizes(8 * stride, 48, 2), rng.randint(1, 4)),
        filters=sizes(10, 128, stages),
        kernel=rng.randint(1, 7) | (stride > 1),
        stride=stride,
        residual=rng.random() < 1 / 3,
        hidden=sizes(10, 1_000, rng.randint(0, 1)),
    )
