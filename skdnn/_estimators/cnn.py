"""Convolutional networks, for images and signals."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from sklearn.utils import Tags

from skdnn._estimators.base import BaseNetwork
from skdnn._estimators.classifier import NetworkClassifier
from skdnn._estimators.regressor import NetworkRegressor


@dataclass(repr=False, eq=False)
class ConvolutionalNetwork(BaseNetwork):
    filters: int | Sequence[int] | str = "auto"
    activation: str = "relu"
    _: KW_ONLY
    alpha: float = 1e-4
    kernel_size: int | Sequence[int] | str = "auto"
    strides: int | Sequence[int] = 1
    dilation: int | Sequence[int] = 1
    padding: str = "same"
    convs_per_stage: int = 1
    mlpconv_layers: int = 0
    pooling: str | None = "max"
    pool_size: int | Sequence[int] = 2
    pool_stride: int | Sequence[int] | None = None
    head: str = "auto"
    hidden_layer_sizes: int | Sequence[int] | str = "auto"
    input_shape: int | Sequence[int] | None = None
    conv_dims: int | str = "auto"
    data_format: str = "auto"
    random_shift: int | str = "auto"
    random_flip: bool = False

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


@dataclass(repr=False, eq=False)
class CNNClassifier(NetworkClassifier, ConvolutionalNetwork):
    """A convolutional neural network for classification."""


@dataclass(repr=False, eq=False)
class CNNRegressor(NetworkRegressor, ConvolutionalNetwork):
    """A convolutional neural network for regression."""
