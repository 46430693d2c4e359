"""The real models, which the first run downloads. pytest runs this file only if it is named."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits, load_sample_images
from sklearn.pipeline import make_pipeline

from skdnn import DNNClassifier
from skdnn.images import ImageFeatures, ImageLoader
from tests.images import dinov2, resnet


def dinov2_in_pytorch(pictures):
    import torch
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file
    from torch.nn import functional as F

    arrays = load_file(hf_hub_download(dinov2.NAME, "model.safetensors"))

    def of(name):
        return arrays[f"{name}.weight"], arrays[f"{name}.bias"]

    def norm(x, name):
        return F.layer_norm(x, (384,), *of(name), eps=1e-6)

    x = torch.tensor((pictures / 255 - resnet.MEAN) / resnet.STD).float().permute(0, 3, 1, 2)
    x = F.conv2d(x, *of("embeddings.patch_embeddings.projection"), stride=14)
    first, grid = arrays["embeddings.position_embeddings"].split([1, 37 * 37], dim=1)
    x += F.interpolate(grid.mT.reshape(1, 384, 37, 37), x.shape[2:], mode="bicubic", antialias=True)
    x = torch.cat(
        [(arrays["embeddings.cls_token"] + first).expand(len(x), 1, 384), x.flatten(2).mT], 1
    )
    for block in (f"encoder.layer.{number}" for number in range(12)):
        parts = (F.linear(norm(x, f"{block}.norm1"), *of(f"{block}.{y}")) for y in dinov2.PARTS)
        y = F.scaled_dot_product_attention(
            *(y.unflatten(2, (6, 64)).transpose(1, 2) for y in parts)
        )
        y = F.linear(y.transpose(1, 2).flatten(2), *of(f"{block}.attention.output.dense"))
        x += y * arrays[f"{block}.layer_scale1.lambda1"]
        y = F.gelu(F.linear(norm(x, f"{block}.norm2"), *of(f"{block}.mlp.fc1")))
        x += F.linear(y, *of(f"{block}.mlp.fc2")) * arrays[f"{block}.layer_scale2.lambda1"]
    x = norm(x, "layernorm")
    return torch.hstack([x[:, 0], x[:, 1:].mean(dim=1)]).numpy()


@pytest.mark.parametrize("size", [112, 224, (70, 126)], ids=str)
def test_dinov2_matches_pytorch(size, instruction_set):
    files = load_sample_images().filenames
    expected = dinov2_in_pytorch(ImageLoader(size).transform(files))
    assert_allclose(ImageFeatures(size=size).fit_transform(files), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("name", [dinov2.NAME, resnet.NAME])
def test_a_hundred_images_are_enough_to_learn_from(name):
    digits = load_digits()
    X, y = np.uint8(15 * digits.images[:200]), digits.target[:200]
    model = make_pipeline(ImageFeatures(name, 70), DNNClassifier(random_state=0))
    assert model.fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.5  # guessing scores 0.1
