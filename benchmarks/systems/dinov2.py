"""Jobs for the features of DINOv2-small, with its real weights, which the first run downloads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit
from typing import Any

import numpy as np

from benchmarks.harness.environments import usable_cores
from benchmarks.harness.memory import peak_extra_megabytes
from skdnn._backbones.backbone import IMAGENET_MEAN, IMAGENET_STD
from skdnn._backbones.dinov2 import resize_grid
from skdnn._backbones.families import load_backbone
from skdnn.images import ImageFeatures

Forward = Callable[[np.ndarray], np.ndarray]

WIDTH, HEADS, DEPTH, EPSILON = 384, 6, 12, 1e-6
IMAGES_PER_CORE, TRIAL_IMAGES_PER_CORE = 8, 4


def features(system: str) -> Callable[[], dict]:
    n_cores = len(usable_cores())
    X = np.random.default_rng(0).integers(256, size=(IMAGES_PER_CORE * n_cores, 224, 224, 3))
    X, settings = X.astype(np.uint8), None
    if system == "skdnn":
        forward = ImageFeatures(verbose=False).fit(X).transform
    else:
        forward, settings = _fastest(system, X[: TRIAL_IMAGES_PER_CORE * n_cores], n_cores)

    def run() -> dict:
        check = float(np.linalg.norm(forward(X), axis=1).mean())
        return {"images": len(X), "check": check, "settings": settings}

    return run


def memory_for_files(counts: Sequence[int]) -> dict[int, float]:
    """A small side keeps it short, and makes any growth with the files easier to see."""
    from PIL import Image

    pixels = np.random.default_rng(0).integers(256, size=(30, 40, 3), dtype=np.uint8)
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.jpg") for number in range(max(counts))]
        Image.fromarray(pixels).resize((640, 480)).save(paths[0])
        for path in paths[1:]:
            path.hardlink_to(paths[0])
        transformer = ImageFeatures(size=56, verbose=False)
        row_mb = transformer.fit_transform(paths[:50])[0].nbytes / 1e6
        return {
            count: peak_extra_megabytes(partial(transformer.transform, paths[:count]))
            - count * row_mb
            for count in counts
        }


def _fastest(system: str, trial: np.ndarray, n_cores: int) -> tuple[Forward, str]:
    """Tries both kinds of kernel, batches, and the cores on one batch or on a batch each."""
    build, kinds = {
        "pytorch": (_with_pytorch, ("oneDNN", "MKL")),
        "onnxruntime": (_with_onnxruntime, ("Attention", "MultiHeadAttention")),
    }[system]
    arrays, seconds = _read_arrays(), {}

    def in_batches(forward: Forward, callers: int, batch: int, X: np.ndarray) -> np.ndarray:
        batches = [X[start : start + batch] for start in range(0, len(X), batch)]
        with ThreadPoolExecutor(callers) as pool:
            return np.vstack(list((pool.map if callers > 1 else map)(forward, batches)))

    for kind, threads in product(kinds, {1, n_cores}):
        forward = build(arrays, kind, threads)
        forward(trial[:1])
        for batch in (1, TRIAL_IMAGES_PER_CORE):
            job = partial(in_batches, forward, n_cores // threads, batch, trial)
            seconds[kind, threads, batch] = timeit(job, number=1)
    kind, threads, batch = min(seconds, key=seconds.__getitem__)
    best = partial(in_batches, build(arrays, kind, threads), n_cores // threads, batch)
    return best, f"{kind}, {n_cores // threads} × {threads} threads, batch {batch}"


def _read_arrays() -> dict[str, Any]:
    """Pairs of weights and biases, with all that can be worked out beforehand folded into them."""
    given = load_backbone("facebook/dinov2-small").arrays

    def pair(name: str) -> list[np.ndarray]:
        return [given[f"{name}.weight"], given[f"{name}.bias"]]

    first, grid = np.split(given["embeddings.position_embeddings"][0], [1])
    arrays = {
        "patches": pair("embeddings.patch_embeddings.projection"),
        "tokens": [given["embeddings.cls_token"] + first, resize_grid(grid, (16, 16))],
        "pixels": list(255 * np.array([IMAGENET_MEAN, IMAGENET_STD], np.float32)),
        "norm": pair("layernorm"),
    }
    for i in range(DEPTH):
        block = f"encoder.layer.{i}"
        parts = (pair(f"{block}.attention.attention.{x}") for x in ("query", "key", "value"))
        arrays[f"inward{i}"] = [np.concatenate(x) for x in zip(*parts, strict=True)]
        arrays[f"widen{i}"] = pair(f"{block}.mlp.fc1")
        for number, name, layer in (
            (1, "outward", "attention.output.dense"),
            (2, "narrow", "mlp.fc2"),
        ):
            scale = given[f"{block}.layer_scale{number}.lambda1"]
            arrays[f"{name}{i}"] = [
                np.ascontiguousarray((x.T * scale).T) for x in pair(f"{block}.{layer}")
            ]
            arrays[f"norm{number}_{i}"] = pair(f"{block}.norm{number}")
    return arrays


def _with_pytorch(arrays: dict[str, Any], kind: str, threads: int) -> Forward:
    """Under oneDNN it calls the packed, fused operators that `torch.compile` would choose."""
    import torch
    from torch.nn import functional as F

    onednn = torch.ops.mkldnn
    tensors = {name: [torch.from_numpy(x) for x in pair] for name, pair in arrays.items()}
    matrices = {name: x for name, (x, _) in tensors.items() if x.ndim == 2}
    packed = {name: onednn._reorder_linear_weight(x, 257) for name, x in matrices.items()}

    def dense(x: Any, name: str, gelu: bool = False) -> Any:
        if kind == "MKL":
            return F.gelu(F.linear(x, *tensors[name])) if gelu else F.linear(x, *tensors[name])
        ending = ("gelu", [], "none") if gelu else ("none", [], "")
        return onednn._linear_pointwise(x, packed[name], tensors[name][1], *ending)

    def norm(x: Any, name: str) -> Any:
        return F.layer_norm(x, (WIDTH,), *tensors[name], EPSILON)

    @torch.inference_mode()
    def forward(pictures: np.ndarray) -> np.ndarray:
        torch.set_num_threads(threads)  # which each calling thread must do
        torch.set_flush_denormal(True)
        (mean, deviation), (first, positions) = tensors["pixels"], tensors["tokens"]
        x = ((torch.from_numpy(pictures) - mean) / deviation).permute(0, 3, 1, 2)
        x = F.conv2d(x, *tensors["patches"], stride=14).flatten(2).mT + positions
        x = torch.cat([first.expand(len(x), 1, WIDTH), x], dim=1)
        for i in range(DEPTH):
            y = dense(norm(x, f"norm1_{i}"), f"inward{i}").unflatten(2, (3, HEADS, -1))
            y = F.scaled_dot_product_attention(*y.permute(2, 0, 3, 1, 4))
            x += dense(y.transpose(1, 2).flatten(2), f"outward{i}")
            x += dense(dense(norm(x, f"norm2_{i}"), f"widen{i}", gelu=True), f"narrow{i}")
        return _pool(norm(x, "norm").numpy())

    return forward


def _with_onnxruntime(arrays: dict[str, Any], kind: str, threads: int) -> Forward:
    """A graph of the fused operators that its optimiser for transformers would write."""
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    nodes, constants = [], []

    def add(operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [x if isinstance(x, str) else f"c{len(nodes)}_{i}" for i, x in enumerate(inputs)]
        pairs = zip(inputs, names, strict=True)
        constants.extend(numpy_helper.from_array(*x) for x in pairs if not isinstance(x[0], str))
        nodes.append(helper.make_node(operator, names, [f"x{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def multiply(x: str, name: str) -> str:
        return add("MatMul", x, arrays[name][0].T)

    def attend(x: str, name: str) -> str:
        weights, bias = arrays[name]
        inputs = [x, weights.T]
        if kind == "MultiHeadAttention":  # which has the flash kernel
            inputs = [add("MatMul", x, part.T) for part in np.split(weights, 3)]
        return add(kind, *inputs, bias, num_heads=HEADS, domain="com.microsoft")

    def add_and_normalise(x: str, y: str, layer: str, norm: str) -> tuple[str, str]:
        inputs = multiply(y, layer), x, *arrays[norm], arrays[layer][1]
        y = add("SkipLayerNormalization", *inputs, epsilon=EPSILON, domain="com.microsoft")
        nodes[-1].output.extend(["", "", f"{y}_sum"])
        return f"{y}_sum", y

    (mean, deviation), (first, positions) = arrays["pixels"], arrays["tokens"]
    x = add("Div", add("Sub", add("Cast", "pictures", to=TensorProto.FLOAT), mean), deviation)
    x = add("Conv", add("Transpose", x, perm=[0, 3, 1, 2]), *arrays["patches"], strides=[14, 14])
    x = add("Transpose", add("Reshape", x, np.array([0, WIDTH, -1])), perm=[0, 2, 1])
    x = add("Add", add("Pad", x, np.array([0, 1, 0, 0, 0, 0])), np.vstack([first[0], positions]))
    y = add("LayerNormalization", x, *arrays["norm1_0"], epsilon=EPSILON)
    for i in range(DEPTH):
        x, y = add_and_normalise(x, attend(y, f"inward{i}"), f"outward{i}", f"norm2_{i}")
        y = add(
            "BiasGelu", multiply(y, f"widen{i}"), arrays[f"widen{i}"][1], domain="com.microsoft"
        )
        x, y = add_and_normalise(x, y, f"narrow{i}", f"norm1_{i + 1}" if i + 1 < DEPTH else "norm")

    inputs = [helper.make_tensor_value_info("pictures", TensorProto.UINT8, [None, 224, 224, 3])]
    outputs = [helper.make_tensor_value_info(y, TensorProto.FLOAT, None)]
    graph = helper.make_graph(nodes, "dinov2", inputs, outputs, constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda pictures: _pool(session.run(None, {"pictures": pictures})[0])


def _pool(tokens: np.ndarray) -> np.ndarray:
    return np.hstack([tokens[:, 0], tokens[:, 1:].mean(axis=1)])
