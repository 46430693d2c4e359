"""Valid files of pretrained models load, and any other gets an error that names the cause."""

import json
import struct
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skdnn import CNNClassifier
from skdnn.images import ImageFeatures
from tests.images import dinov2, resnet
from tests.images.dinov2 import write_dinov2
from tests.images.resnet import write_resnet

pytest.importorskip("PIL.Image")
pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("downloads")]

PHOTOS = np.random.default_rng(0).integers(256, size=(4, 16, 16, 3), dtype=np.uint8)
FAMILIES = pytest.mark.parametrize(
    ("family", "write"), [(dinov2, write_dinov2), (resnet, write_resnet)], ids=["dinov2", "resnet"]
)


def features(model):
    return ImageFeatures(model, 16).fit_transform(PHOTOS)


def tune(model, X=PHOTOS):
    estimator = CNNClassifier(pretrained=model, freeze="all", image_size=None, max_iter=1)
    return estimator.fit(X, [0, 1, 0, 1])


def assert_refused(model, message, kind=ValueError, use=features):
    with pytest.raises(kind, match=message) as caught:
        use(model)
    text = str(caught.value)
    assert len(text) < 400 and "\n" not in text
    assert isinstance(model, str) or "delete" not in text.lower()


def write_tensors(folder, dtype, arrays):
    """In the safetensors format, under a type that NumPy lacks."""
    header, content = {}, b""
    for name, x in arrays.items():
        places = [len(content), len(content) + x.nbytes]
        header[name] = {"dtype": dtype, "shape": x.shape, "data_offsets": places}
        content += x.tobytes()
    text = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + content)


@FAMILIES
def test_weights_of_any_precision(family, write, tmp_path):
    halves = {
        k: (np.float32(x).view("u4") >> 16).astype("<u2") for k, x in family.random_arrays().items()
    }
    rounded = {k: np.array(x.astype("u4") << 16).view("f4") for k, x in halves.items()}
    expected = features(write(tmp_path, rounded))
    write_tensors(tmp_path, "BF16", halves)
    assert_array_equal(features(tmp_path), expected)
    for dtype in (np.float16, np.float64):
        found = features(write(tmp_path, {k: x.astype(dtype) for k, x in rounded.items()}))
        assert_allclose(found, expected, atol=1e-4)
    write_tensors(tmp_path, "I16", halves)
    assert_refused(tmp_path, "has the type I16")


@pytest.mark.parametrize(
    "config",
    [
        {"model_args": {"in_chans": 3, "num_classes": 7, "global_pool": "avg"}},
        {"model_args": {"drop_path_rate": 0.1, "output_stride": 32}, "global_pool": "avg"},
        {"model_args": None, "pretrained_cfg": {}},
    ],
    ids=str,
)
def test_timm_s_arguments_that_change_nothing(config, tmp_path):
    expected = features(write_resnet(tmp_path))
    assert_array_equal(features(write_resnet(tmp_path, **config)), expected)


@pytest.mark.parametrize("use", [features, tune])
@pytest.mark.parametrize(
    "arguments",
    [{"act_layer": "silu"}, {"output_stride": 8}, {"global_pool": "max"}, {"layers": [1, 1, 1, 1]}],
    ids=str,
)
def test_timm_s_arguments_that_are_not_built(arguments, use, tmp_path):
    folder = write_resnet(tmp_path, model_args=arguments)
    assert_refused(folder, f"{next(iter(arguments))}=.* does not build", use=use)


def test_a_flat_config_gives_its_own_statistics(tmp_path):
    usual, pixels = features(write_resnet(tmp_path)), {"mean": [0.5] * 3, "std": [0.1] * 3}
    expected = features(write_resnet(tmp_path, pretrained_cfg=pixels))
    (tmp_path / "config.json").write_text(json.dumps({"architecture": "resnet18", **pixels}))
    assert_array_equal(features(tmp_path), expected)
    assert not np.allclose(usual, expected, atol=0.01)


@pytest.mark.parametrize("n_statistics", [1, 3])
def test_a_resnet_of_one_channel(n_statistics, tmp_path):
    arrays, grey = resnet.random_arrays(), PHOTOS[..., 0]
    write_resnet(tmp_path, arrays, pretrained_cfg={"mean": [0.4] * 3, "std": [0.2] * 3})
    expected = ImageFeatures(tmp_path, 16).fit_transform(grey)
    arrays["conv1.weight"] = arrays["conv1.weight"].sum(axis=1, keepdims=True)
    pixels = {"mean": [0.4] * n_statistics, "std": [0.2] * n_statistics}
    write_resnet(tmp_path, arrays, pretrained_cfg=pixels, model_args={"in_chans": 1})
    assert_allclose(ImageFeatures(tmp_path, 16).fit_transform(grey), expected, atol=1e-5)
    assert_allclose(tune(tmp_path, grey).transform(grey), expected, atol=1e-5)


@FAMILIES
@pytest.mark.parametrize("share", [0, 0.01, 0.99])
@pytest.mark.parametrize("file", ["config.json", "model.safetensors"])
def test_a_file_that_is_cut_short(file, share, family, write, tmp_path):
    content = (write(tmp_path) / file).read_bytes()
    (tmp_path / file).write_bytes(content[: int(share * len(content))])
    assert_refused(family.NAME, f"{file} cannot be read.*cut short.*fetch it again")
    assert_refused(tmp_path, f"{file} cannot be read.*cut short")


@pytest.mark.parametrize(
    ("family", "name", "value", "message"),
    [
        (resnet, "layer3.0.bn1.running_var", None, "is missing"),
        (resnet, "layer2.0.downsample.0.weight", None, "is missing"),
        (resnet, "layer2.0.conv2.weight", np.zeros((4, 9, 3, 3)), r"has .* not \(any, 4, 3, 3\)"),
        (resnet, "conv1.weight", np.zeros(3), r"has the shape \(3,\)"),
        (resnet, "bn1.bias", np.full(3, np.nan), "contains NaN"),
        (resnet, "bn1.running_var", np.full(3, -1.0), "contains a negative"),
        (resnet, "layer1.0.se.fc1.weight", np.zeros(3), "belongs to no layer"),
        (dinov2, "encoder.layer.1.mlp.fc2.bias", None, "is missing"),
        (dinov2, "encoder.layer.0.mlp.fc1.weight", np.zeros((0, 12)), "has the shape"),
        (dinov2, "embeddings.position_embeddings", np.zeros((1, 8, 12)), "has 7 patches"),
        (dinov2, "layernorm.bias", np.full(12, 1e300), "contains NaN, infinity or a value too"),
        (dinov2, "encoder.layer.2.norm1.bias", np.zeros(12), "belongs to no layer"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_weights_that_are_not_the_model_s(family, name, value, message, tmp_path):
    arrays = {k: x for k, x in (family.random_arrays() | {name: value}).items() if x is not None}
    write = write_resnet if family is resnet else write_dinov2
    assert_refused(write(tmp_path, arrays), f"does not hold the .*: {name} {message}")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "vit"}, "Its family, 'vit', is not supported.*DINOv2.*ResNets"),
        ({"model_type": None}, "names no family"),
        ({"model_type": None, "architecture": "resnet18d"}, "'resnet18d' is not supported"),
        ({"use_swiglu_ffn": True}, "use_swiglu_ffn"),
        ({"hidden_act": "relu"}, "hidden_act"),
        ({"num_attention_heads": 5}, "no multiple"),
        ({"num_hidden_layers": 10**12}, "num_hidden_layers"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_what_is_not_built_is_refused_before_its_weights_come(config, message, tmp_path, downloads):
    write_dinov2(tmp_path, **config)
    assert_refused("some/model", message)
    assert downloads == [("some/model", "config.json")]


def test_a_transformer_is_not_fine_tuned(tmp_path, downloads):
    write_dinov2(tmp_path)
    assert_refused(dinov2.NAME, "does not fine-tune.*ImageFeatures", use=tune)
    assert downloads == [(dinov2.NAME, "config.json")]


@pytest.mark.parametrize("use", [features, tune])
def test_what_is_no_model(use, tmp_path, downloads):
    assert_refused("timm/vit_base.in1k", "'vit_base' is not supported.*resnet50", use=use)
    assert_refused(tmp_path, "lacks config.json", use=use)
    for name in ("resnet18", "", "./models/mine", tmp_path / "absent"):
        assert_refused(name, "no folder, and no name of a model", use=use)
    (tmp_path / "config.json").write_text("[]")
    assert_refused(tmp_path, "describes no model", use=use)
    assert downloads == []


@pytest.mark.parametrize("use", [features, tune])
def test_a_missing_connection_and_a_missing_model_are_told_apart(use, monkeypatch):
    assert_refused(resnet.NAME, "there is no connection.*or pass a folder", OSError, use)

    def refuse(*_):
        error = OSError("A long account.\n" * 50)
        error.response = SimpleNamespace(status_code=404)
        raise error

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    assert_refused(resnet.NAME, "answered 404 for config.json. Check the name", OSError, use)
