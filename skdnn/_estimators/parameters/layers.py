"""The parameters that shape the hidden layers of any network."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from sklearn.base import BaseEstimator

from skdnn._estimators.parameters import parameter
from skdnn._graph.activations import ACTIVATION
from skdnn._graph.limits import MAX_LAYERS, MAX_NETWORKS
from skdnn._rules import (
    AUTO,
    BOOLEAN,
    LARGEST_SIZE,
    NONE,
    RATE,
    TEXT,
    Rule,
    instance,
    integer,
    one_of,
    real,
    sequence,
)
from skdnn.layers import Layer

_ANYTHING = Rule("a layer", lambda value: True)  # the graph's assembly can say where one is wrong


@dataclass(repr=False, eq=False)
class LayerParameters:
    activation: str | Sequence[str] = parameter(
        "relu",
        ACTIVATION | sequence(ACTIVATION, 1, MAX_LAYERS),
        """
        str or tuple of str
        The hidden layers' activation: ``"identity"``, ``"sigmoid"`` (also ``"logistic"``),
        ``"tanh"``, ``"relu"``, ``"leaky_relu"``, ``"prelu"``, ``"rrelu"``, ``"elu"``, ``"selu"``,
        ``"gelu"``, ``"silu"`` or ``"maxout"``. With ``"identity"``, no ``"auto"`` adds anything
        non-linear. A tuple has an entry for each stage of a CNN, and then for each hidden dense
        layer.
        """,
        kw_only=False,
        structural=True,
    )
    layers: Sequence[Layer] | None = parameter(
        None,
        NONE | sequence(_ANYTHING, 0),
        """
        list of Layer or None
        Specifications from :mod:`skdnn.layers`, to which the estimator adds the output layer. They
        replace the hidden layers that the other parameters would build, so the sizes, geometry,
        `head`, `residual`, `batch_norm` and `dropout` are then ignored.
        """,
        structural=True,
    )
    residual: bool = parameter(
        False,
        BOOLEAN,
        """
        bool
        Whether each hidden dense or convolution layer, with its batch normalisation and activation,
        gets a skip connection. Where the layer changes the shape, the skip is a linear layer too.
        """,
        structural=True,
    )
    n_networks: int | str = parameter(
        "auto",
        AUTO | integer(1, MAX_NETWORKS),
        """
        int or "auto"
        How many networks are trained, each from its own initial weights. Their output layers'
        values are averaged. Under early stopping without `X_val`, each holds out another fold of
        the rows and stops by itself.
        """,
        structural=True,
    )
    negative_slope: float = parameter(
        0.01,
        real("(-inf, inf)"),
        """
        float
        The slope of ``"leaky_relu"`` below zero.
        """,
        structural=True,
    )
    rrelu_bounds: tuple[float, float] = parameter(
        (1 / 8, 1 / 3),
        sequence(RATE, 2, 2),
        """
        tuple of (float, float)
        In training, ``"rrelu"`` draws each value's slope uniformly from this range, within [0, 1).
        Prediction uses the midpoint.
        """,
        structural=True,
    )
    maxout_pieces: int = parameter(
        2,
        integer(2, LARGEST_SIZE),
        """
        int
        How many linear pieces each ``"maxout"`` unit takes the largest of. Layer sizes count the
        units.
        """,
        structural=True,
    )
    batch_norm: bool | str = parameter(
        "auto",
        AUTO | BOOLEAN,
        """
        bool or "auto"
        Whether to put batch normalisation between each hidden layer and its activation.
        """,
        structural=True,
    )
    dropout: float | Sequence[float] | str = parameter(
        "auto",
        AUTO | RATE | sequence(RATE, 0, MAX_LAYERS),
        """
        float, tuple of float or "auto"
        The share of values dropped in training from each hidden dense layer's output, and from the
        vector that a CNN hands to its head. A tuple has an entry for the output of each stage of a
        CNN, and then for each hidden dense layer.
        """,
    )
    scaling: str | None = parameter(
        "auto",
        one_of("auto", "standard", "robust", "max_abs", None),
        """
        {"standard", "robust", "max_abs", "auto"} or None
        How each column or channel of `X` is scaled; see `center_` and `scale_`. Unless it is None,
        wild values are clipped first, and a regressor also scales its targets.
        """,
        structural=True,
    )
    output_init_scale: float | str = parameter(
        "auto",
        AUTO | real("[0, inf)"),
        """
        float or "auto"
        A factor on the output layer's initial weights. A small one starts the network near the best
        constant.
        """,
    )
    transform_layer: str | None = parameter(
        None,
        NONE | TEXT,
        """
        str or None
        The layer whose output `transform` gives, by its name in
        :func:`~skdnn.inspection.layer_report` or :func:`~skdnn.inspection.summary`. None is the
        vector that feeds the output layer. It may be changed after `fit`.
        """,
    )
    pretrained: Any = parameter(
        None,
        NONE | instance("a name, a folder or a FrozenEstimator", str, PathLike, BaseEstimator),
        """
        str, path, FrozenEstimator or None
        A trained network whose body and input scaling are kept, under a new head. It is a
        :class:`~sklearn.frozen.FrozenEstimator` around a fitted skdnn model or, for a CNN, a timm
        ResNet: its name on the Hugging Face Hub, such as ``"timm/resnet18.a1_in1k"``, or a folder
        with its files. `hidden_layer_sizes`, and a CNN's `head`, then describe the new head, which
        by default is just an output layer. A setting that conflicts with the body is an error.
        """,
    )
    freeze: int | str = parameter(
        "auto",
        one_of("auto", "all") | integer(0),
        """
        int, "all" or "auto"
        How many of the body's first dense or convolution layers training leaves as they are, with
        their batch statistics. It needs `pretrained`, or a fitted network to carry on from.
        """,
    )
