"""The hardware and versions that a run's figures belong to."""

import os
import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from benchmarks.harness.environments import usable_cores

PACKAGES = ("skdnn", "scikit-learn", "numpy", "torch", "jax", "onnxruntime", "catboost")


def describe() -> dict[str, Any]:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    versions = {"Python": platform.python_version()}
    for package in PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return {
        "cpu": next(names, platform.machine()),
        "cores": len(usable_cores()),
        "forced_isa": os.environ.get("SKDNN_ISA"),
        "versions": versions,
    }


def sentence(machine: dict[str, Any]) -> str:
    versions = ", ".join(f"{name} {number}" for name, number in machine["versions"].items())
    forced = f" SKDNN_ISA={machine['forced_isa']}." if machine["forced_isa"] else ""
    return f"{machine['cpu']}, cores: {machine['cores']}. {versions}.{forced}"
