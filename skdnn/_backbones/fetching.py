"""Finds a model's files, in a folder or on the Hugging Face Hub, and reads them with no PyTorch."""

import importlib
import json
import re
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

CONFIG, WEIGHTS = "config.json", "model.safetensors"
_FLOATS = {"F16": "<f2", "F32": "<f4", "F64": "<f8"}


class Source:
    """A folder, or else a name on the Hub. A file is fetched only once it is wanted."""

    def __init__(self, model: str | PathLike) -> None:
        self.model, self.is_folder = model, bool(model) and Path(model).is_dir()
        is_name = isinstance(model, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model)
        if not (self.is_folder or is_name):
            raise ValueError(
                f"{str(model)!r} is no folder, and no name of a model on the Hugging Face Hub, "
                f"such as 'timm/resnet18.a1_in1k'."
            )

    def read_config(self) -> dict[str, Any]:
        file = self._find(CONFIG)
        try:
            config = json.loads(file.read_bytes())
        except (ValueError, RecursionError) as error:
            raise self._damaged(file, error) from error
        if not isinstance(config, dict):
            raise ValueError(f"{file} describes no model: it is not a JSON object.")
        return config

    def read_arrays(self) -> dict[str, Any]:
        """An array that holds no floats that we can read stands as the name of its type."""
        safetensors, file = _import("safetensors"), self._find(WEIGHTS)
        try:  # its reader for NumPy knows no bfloat16
            tensors = safetensors.deserialize(file.read_bytes())
        except safetensors.SafetensorError as error:
            raise self._damaged(file, error) from error
        return {name: _to_array(**tensor) for name, tensor in tensors}

    def _find(self, name: str) -> Path:
        if self.is_folder:
            if not (file := Path(self.model, name)).is_file():
                raise ValueError(
                    f"The folder {self.model} lacks {name}; it needs {CONFIG} and {WEIGHTS}."
                )
            return file
        hub = _import("huggingface_hub")
        try:
            return Path(hub.hf_hub_download(self.model, name))
        except Exception as error:  # its client's errors have no common base
            raise OSError(
                f"{self.model} could not be fetched from the Hugging Face Hub: "
                f"{_explain(error, name)}, or pass a folder that holds {CONFIG} and {WEIGHTS}."
            ) from error

    def _damaged(self, file: Path, error: Exception) -> ValueError:
        # A folder's file may be the only copy that there is.
        advice = "" if self.is_folder else " Delete this download, and fetch it again."
        return ValueError(f"{file} cannot be read, as it is damaged or cut short: {error}.{advice}")


def _to_array(dtype: str, shape: list[int], data: bytes) -> np.ndarray | str:
    if dtype == "BF16":  # the upper half of a float32
        return (np.frombuffer(data, "<u2").astype("<u4") << 16).view("<f4").reshape(shape)
    return np.frombuffer(data, _FLOATS[dtype]).reshape(shape) if dtype in _FLOATS else dtype


def _explain(error: Exception, name: str) -> str:
    for each in (error, error.__cause__):
        if status := getattr(getattr(each, "response", None), "status_code", None):
            advice = "Check the name and your access" if status < 429 else "Try again later"
            return f"it answered {status} for {name}. {advice}"
    if isinstance(error, ConnectionError | FileNotFoundError | TimeoutError):
        return f"there is no connection, and {name} is not in the cache. Connect once"
    return f"its client raised {type(error).__name__}. Check the name and the connection"


def _import(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError(
            "A pretrained model needs two more packages: pip install huggingface_hub safetensors"
        ) from error
