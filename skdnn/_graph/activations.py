"""What Python needs to know about each activation."""

from dataclasses import replace
from typing import NamedTuple

from skdnn._engine.kernels.contracts import ActivationKind
from skdnn._rules import one_of


class ActivationTraits(NamedTuple):
    kind: ActivationKind | None  # None if it is a layer of its own, or nothing at all
    gain: float | None  # initial weights have variance gain / fan_in; None asks for Glorot's
    never_falls: bool  # so it can follow max pooling, which leaves it fewer values


ACTIVATIONS = {
    "identity": ActivationTraits(None, 1.0, True),
    "sigmoid": ActivationTraits(ActivationKind.SIGMOID, None, True),
    "tanh": ActivationTraits(ActivationKind.TANH, None, True),
    "relu": ActivationTraits(ActivationKind.RELU, 2.0, True),
    "leaky_relu": ActivationTraits(ActivationKind.LEAKY_RELU, 2.0, True),
    "prelu": ActivationTraits(None, 2.0, False),
    "rrelu": ActivationTraits(ActivationKind.LEAKY_RELU, 2.0, False),
    "elu": ActivationTraits(ActivationKind.ELU, 1.55, True),
    "selu": ActivationTraits(ActivationKind.SELU, 1.0, True),
    "gelu": ActivationTraits(ActivationKind.GELU, 2.0, False),
    "silu": ActivationTraits(ActivationKind.SILU, 2.0, False),
    "maxout": ActivationTraits(None, 1.0, False),
}

# "logistic" is the name that scikit-learn's MLP gives the sigmoid.
ACTIVATION = replace(
    one_of(*ACTIVATIONS, "logistic"),
    plain=lambda name: "sigmoid" if name == "logistic" else str(name),
)
