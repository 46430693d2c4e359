"""Recognises a pretrained network's family, and loads it."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from skdnn._backbones.backbone import Backbone
from skdnn._backbones.dinov2 import Dinov2
from skdnn._backbones.fetching import CONFIG, WEIGHTS, Source
from skdnn._backbones.resnet import ResNet, check_architecture
from skdnn._rules import brief


def family_of(config: Mapping[str, Any]) -> type[Backbone]:
    if config.get("model_type") == "dinov2":
        return Dinov2
    if "architecture" in config:  # timm's word
        return ResNet
    name = config.get("model_type") or config.get("architectures")
    raise ValueError(
        f"{f'Its family, {brief(name)}, is not supported' if name else 'It names no family'}. "
        f"skdnn reads DINOv2, such as 'facebook/dinov2-small', and timm's ResNets, such as "
        f"'timm/resnet18.a1_in1k'."
    )


def load_backbone(model: str | PathLike) -> Backbone:
    return _load(Source(model), to_train=False)


def load_trainable(model: str | PathLike) -> ResNet:
    backbone = _load(Source(model), to_train=True)
    assert isinstance(backbone, ResNet)
    return backbone


def _load(source: Source, to_train: bool) -> Backbone:
    """Whatever can be refused is refused before the weights are downloaded."""
    owner, _, name = str(source.model).partition("/")
    if owner == "timm" and not source.is_folder:
        check_architecture(name.partition(".")[0])
    config = source.read_config()
    try:
        family = family_of(config)
        family.read_config(config)
    except ValueError as error:
        raise ValueError(f"The {CONFIG} of {source.model} cannot be used. {error}") from None
    if to_train and family is not ResNet:
        raise ValueError(
            f"{source.model} is a {family.title}, which skdnn runs but does not fine-tune. Put "
            f"skdnn.images.ImageFeatures with this model before a DNN, in a pipeline."
        )
    arrays = source.read_arrays()
    try:
        return family(config, arrays)
    except ValueError as error:
        raise ValueError(
            f"The {WEIGHTS} of {source.model} does not hold the {family.title} that its {CONFIG} "
            f"describes: {error}"
        ) from None
