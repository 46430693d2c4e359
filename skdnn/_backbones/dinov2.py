"""DINOv2 (Oquab et al. 2023), a vision transformer, from the files that transformers writes."""

from collections.abc import Mapping
from math import isqrt
from typing import Any

import numpy as np

from skdnn._backbones.backbone import IMAGENET_MEAN, IMAGENET_STD, Backbone
from skdnn._engine import machine
from skdnn._engine.transformer.attention import Attention
from skdnn._engine.transformer.encoder import Encoder
from skdnn._engine.transformer.layers import FeedForward, LayerNorm, TokenEmbedding, TokenLayer
from skdnn._graph.limits import MAX_LAYERS
from skdnn._graph.shapes import Pair
from skdnn._plan.prediction import MULTIPLY_ADDS_PER_THREAD, NonFiniteError
from skdnn._plan.threads import team_for
from skdnn._rules import BOOLEAN, SIZE, Rule, integer, one_of, real

FEWEST_TOKENS_PER_THREAD = 24  # each thread reads all the weights

# Each entry's rule, and the value that transformers takes if a file leaves it out.
_CONFIG = {
    "model_type": (one_of("dinov2"), None),
    "hidden_size": (SIZE, 768),
    "num_hidden_layers": (integer(1, MAX_LAYERS), 12),
    "num_attention_heads": (SIZE, 12),
    "patch_size": (SIZE, 14),
    "layer_norm_eps": (real("[1e-30, 1]"), 1e-6),
    "qkv_bias": (BOOLEAN, True),
    "hidden_act": (one_of("gelu"), "gelu"),
    "use_swiglu_ffn": (Rule("False, as in all but the giant model", lambda x: x is False), False),
}
_PATCHES, _POSITIONS = "embeddings.patch_embeddings.projection", "embeddings.position_embeddings"
_PARTS = [f"attention.attention.{name}" for name in ("query", "key", "value")]


class Dinov2(Backbone):
    """A picture's features are its class token, and then the mean of its patches' tokens."""

    title = "DINOv2"

    def __init__(self, config: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        # A classifier's file holds the same arrays under a prefix.
        super().__init__(config, {x.removeprefix("dinov2."): array for x, array in arrays.items()})
        self.n_features = 2 * self.config["hidden_size"]
        self._packed: dict[tuple[machine.InstructionSet, Pair], list[TokenLayer]] = {}

    @staticmethod
    def read_config(config: Mapping[str, Any]) -> dict[str, Any]:
        read = {x: rule.check(x, config.get(x, usual)) for x, (rule, usual) in _CONFIG.items()}
        if read["hidden_size"] % read["num_attention_heads"]:
            raise ValueError("Its hidden_size is no multiple of its num_attention_heads.")
        return read

    def usable_size(self, size: Pair) -> Pair:
        patch = self.config["patch_size"]
        height, width = (patch * max(1, (side + patch // 2) // patch) for side in size)
        return height, width

    def features(self, pictures: np.ndarray, n_threads: int | None) -> np.ndarray:
        patch, instruction_set = self.config["patch_size"], machine.active
        key = instruction_set, (pictures.shape[1] // patch, pictures.shape[2] // patch)
        samples = _cut_into_patches(pictures, patch)
        n_tokens = samples.shape[0] * samples.shape[1]
        work = n_tokens * sum(x.size for x in self.arrays.values()) // MULTIPLY_ADDS_PER_THREAD
        useful = min(work, max(len(samples), n_tokens // FEWEST_TOKENS_PER_THREAD))
        with np.errstate(all="ignore"):  # an overflow is reported below
            if key not in self._packed:
                self._packed[key] = self._pack(*key)
            with team_for(useful, n_threads) as team:
                tokens = Encoder(instruction_set, self._packed[key], team).encode(samples)
            pooled = np.stack([tokens[:, 0], tokens[:, 1:].mean(axis=1)], axis=1)
            pooled = pooled * self.arrays["layernorm.weight"] + self.arrays["layernorm.bias"]
        if not np.isfinite(pooled).all():
            raise NonFiniteError
        return pooled.reshape(len(pictures), -1)

    def _take_weights(self, arrays: Mapping[str, Any]) -> None:
        width, patch = self.config["hidden_size"], self.config["patch_size"]

        def take_layer(name: str, *shape: int | None, has_bias: bool = True) -> int:
            n_outputs = len(self._take(arrays, f"{name}.weight", *shape))
            if has_bias:
                self._take(arrays, f"{name}.bias", n_outputs)
            return n_outputs

        take_layer(_PATCHES, width, 3, patch, patch)
        self._take(arrays, "embeddings.cls_token", 1, 1, width)
        n_places = self._take(arrays, _POSITIONS, 1, None, width).shape[1] - 1
        if not n_places or isqrt(n_places) ** 2 != n_places:
            raise ValueError(f"{_POSITIONS} has {n_places} patches, which make no square.")
        for block in self._blocks():
            for part in _PARTS:
                take_layer(f"{block}.{part}", width, width, has_bias=self.config["qkv_bias"])
            take_layer(f"{block}.attention.output.dense", width, width)
            take_layer(f"{block}.mlp.fc2", width, take_layer(f"{block}.mlp.fc1", None, width))
            for number in (1, 2):
                take_layer(f"{block}.norm{number}", width)
                self._take(arrays, f"{block}.layer_scale{number}.lambda1", width)
        take_layer("layernorm", width)

    def _is_spare(self, name: str) -> bool:
        return name == "embeddings.mask_token" or name.startswith("classifier.")

    def _blocks(self) -> list[str]:
        return [f"encoder.layer.{number}" for number in range(self.config["num_hidden_layers"])]

    def _pack(self, instruction_set: machine.InstructionSet, grid: Pair) -> list[TokenLayer]:
        """The engine's layers. The norms' weights and the layers' scales fold into the matrices."""
        arrays, width = self.arrays, self.config["hidden_size"]

        def after(norm: str, name: str) -> tuple[np.ndarray, np.ndarray]:
            weights = arrays[f"{name}.weight"]
            shift = np.einsum("oi,i->o", weights, arrays[f"{norm}.bias"], dtype=np.float64)
            return (weights * arrays[f"{norm}.weight"]).T, arrays.get(f"{name}.bias", 0) + shift

        def before(scale: str, name: str) -> tuple[np.ndarray, np.ndarray]:
            factors = arrays[f"{scale}.lambda1"]
            return arrays[f"{name}.weight"].T * factors, arrays[f"{name}.bias"] * factors

        first, places = np.split(arrays[_POSITIONS][0], [1])
        places = resize_grid(places, grid) + arrays[f"{_PATCHES}.bias"]
        positions = np.vstack([first + arrays["embeddings.cls_token"][0], places])
        weights = arrays[f"{_PATCHES}.weight"].transpose(2, 3, 1, 0).reshape(-1, width)
        norm = LayerNorm(instruction_set, len(positions), width, self.config["layer_norm_eps"])
        layers: list[TokenLayer] = [TokenEmbedding(instruction_set, weights, positions)]
        for x in self._blocks():
            inward = [after(f"{x}.norm1", f"{x}.{part}") for part in _PARTS]
            outward = before(f"{x}.layer_scale1", f"{x}.attention.output.dense")
            widen = after(f"{x}.norm2", f"{x}.mlp.fc1")
            narrow = before(f"{x}.layer_scale2", f"{x}.mlp.fc2")
            n_heads = self.config["num_attention_heads"]
            layers.append(Attention(instruction_set, norm, n_heads, inward, outward))
            layers.append(FeedForward(instruction_set, norm, widen, narrow))
        return [*layers, norm]


def _cut_into_patches(pictures: np.ndarray, patch: int) -> np.ndarray:
    """Scaled pixels as [picture][token][value]. The class token comes first, and has zeros."""
    count, height, width, _ = pictures.shape
    cut = pictures.reshape(count, height // patch, patch, width // patch, -1).swapaxes(2, 3)
    samples = np.zeros((count, 1 + cut.shape[1] * cut.shape[2], 3 * patch**2), np.float32)
    pixels = samples[:, 1:]
    pixels[:] = cut.reshape(pixels.shape)
    pixels -= np.tile(255 * np.array(IMAGENET_MEAN, np.float32), patch**2)
    pixels /= np.tile(255 * np.array(IMAGENET_STD, np.float32), patch**2)
    return samples


def resize_grid(places: np.ndarray, grid: Pair) -> np.ndarray:
    """Bicubically, with antialiasing. Without that, small pictures get far worse features."""
    from PIL import Image

    side = isqrt(len(places))
    # Resizing is linear, so what it makes of the identity is its matrix.
    identity = Image.fromarray(np.eye(side, dtype=np.float32))
    down, across = (np.asarray(identity.resize((side, x), Image.Resampling.BICUBIC)) for x in grid)
    rows = np.einsum("hi,ijc->hjc", down, places.reshape(side, side, -1))
    return np.einsum("wj,hjc->hwc", across, rows).reshape(-1, places.shape[1])
