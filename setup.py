"""Builds the Cython engine. `SKDNN_CHECKS=bounds|address|thread` makes a checked build."""

import os
import platform
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

ENGINE = Path("skdnn/_engine")
CHECKS = os.environ.get("SKDNN_CHECKS", "")
BUILD_FOLDER = Path("build", CHECKS or "release")
TARGET = os.environ.get("_PYTHON_HOST_PLATFORM") or platform.machine()  # set to cross-compile
MEMORYVIEW_MODULE = "skdnn._engine._memoryview"

INSTRUCTION_SET_FLAGS = {
    "avx2": ["-mavx2", "-mfma", "-mprfchw"],
    "avx512": [
        "-mavx512f",
        "-mavx512dq",
        "-mavx512bw",
        "-mavx512vl",
        "-mavx512bf16",
        "-mfma",
        "-mprfchw",
    ],
}
CHECK_FLAGS = {
    "": ["-g0"],
    "bounds": ["-g0"],
    # Python compiles with -fwrapv, which would hide signed overflow from UBSan.
    "address": ["-g1", "-fsanitize=address,undefined", "-fno-wrapv", "-fno-sanitize-recover=all"],
    "thread": ["-g1", "-fsanitize=thread"],
}


def extension(source: Path) -> Extension:
    flags = ["-pthread", *CHECK_FLAGS[CHECKS]]
    # The register tile is three times slower at -O2, which is enough for the rest.
    optimisation = "-O3" if source.parent.name == "kernels" else "-O2"
    return Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        include_dirs=[str(ENGINE), str(ENGINE / "kernels")],
        depends=[str(header) for header in ENGINE.rglob("*.h")],
        extra_compile_args=[
            *flags,
            optimisation,
            "-fno-math-errno",
            "-Wno-unused-function",
            *INSTRUCTION_SET_FLAGS.get(source.stem, []),
        ],
        extra_link_args=flags,
    )


def runs_on_target(source: Path) -> bool:
    return source.stem not in INSTRUCTION_SET_FLAGS or TARGET.endswith("x86_64")


if CHECKS not in CHECK_FLAGS:
    raise SystemExit(f"SKDNN_CHECKS must be bounds, address or thread, not {CHECKS!r}.")

sources = filter(runs_on_target, sorted(ENGINE.rglob("*.pyx")))
memoryview_support = Extension(
    MEMORYVIEW_MODULE, [str(ENGINE / "_memoryview.c")], extra_compile_args=["-g0", "-O2"]
)
setup(
    ext_modules=cythonize(
        [*map(extension, sources), memoryview_support],
        build_dir=str(BUILD_FOLDER / "c"),
        shared_utility_qualified_name=MEMORYVIEW_MODULE,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKS == "bounds",
            "initializedcheck": CHECKS == "bounds",
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
    options={"build": {"build_base": str(BUILD_FOLDER)}, "build_ext": {"parallel": os.cpu_count()}},
)
