"""Convolutional networks, for images and signals."""

from dataclasses import dataclass
from typing import ClassVar

from sklearn.utils import Tags

from skdnn._estimators.base import BaseNetwork
from skdnn._estimators.classifier import NetworkClassifier
from skdnn._estimators.parameters.maps import MapParameters
from skdnn._estimators.regressor import NetworkRegressor


@dataclass(repr=False, eq=False)
class ConvolutionalNetwork(BaseNetwork, MapParameters):
    _takes_maps: ClassVar = True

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
