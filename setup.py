"""Builds the Cython engine. `SKDNN_CHECKS=bounds|address|thread` makes a checked build."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError

ENGINE = Path("skdnn/_engine")
CHECKS = os.environ.get("SKDNN_CHECKS", "")
BUILD_FOLDER = Path("build", CHECKS or "release")
WINDOWS = sys.platform == "win32"
TARGET = os.environ.get("_PYTHON_HOST_PLATFORM") or platform.machine()  # set to cross-compile
IS_X86 = TARGET.lower().endswith(("x86_64", "amd64"))
HEADER_FOLDERS = [str(ENGINE), str(ENGINE / "kernels")]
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
if WINDOWS:
    INSTRUCTION_SET_FLAGS["avx512"].append("-mevex512")  # other compilers imply it, but not zig
if not IS_X86 and sys.platform == "linux":
    # GCC's early scheduling would load a tile's operands all at once, and spill its sums.
    INSTRUCTION_SET_FLAGS["baseline"] = ["-fno-schedule-insns"]
CHECK_FLAGS = {
    "": ["-g0"],
    "bounds": ["-g0"],
    # Python compiles with -fwrapv, which would hide signed overflow from UBSan.
    "address": ["-g1", "-fsanitize=address,undefined", "-fno-wrapv", "-fno-sanitize-recover=all"],
    "thread": ["-g1", "-fsanitize=thread"],
}
NEEDS_COMPILER = """
skdnn needs GCC 10 or Clang 9, or later, with Python's headers, on x86-64 or 64-bit Arm.
The compiler `{compiler}` is missing or cannot build it. Install one, or name another in CC:
  Debian, Ubuntu:  sudo apt install gcc python3-dev
  Fedora:          sudo dnf install gcc python3-devel
  macOS:           xcode-select --install
"""
NEEDS_ZIG = """
On Windows skdnn is compiled by zig, because MSVC has no vector extensions. pip fetches it unless
build isolation is off. Install it with:  python -m pip install ziglang==0.15.2
"""


def extension(source: Path) -> Extension:
    flags = CHECK_FLAGS[CHECKS] + ([] if WINDOWS else ["-pthread"])
    # The register tile is three times slower at -O2, which is enough for the rest.
    # It is 5% slower if its loop straddles a line of the cache.
    optimisation = ["-O3", "-falign-loops=32"] if source.parent.name == "kernels" else ["-O2"]
    return Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        include_dirs=HEADER_FOLDERS,
        depends=[str(header) for header in ENGINE.rglob("*.h")],
        extra_compile_args=[
            *flags,
            *optimisation,
            "-fno-math-errno",
            "-Wno-unused-function",
            *INSTRUCTION_SET_FLAGS.get(source.stem, []),
        ],
        extra_link_args=flags,
    )


class BuildEngine(build_ext):
    """Translates only when it is to compile, and only once it knows that it can."""

    def build_extensions(self) -> None:
        Path(self.build_temp).mkdir(parents=True, exist_ok=True)
        self.check_compiler()
        translated = cythonize(
            self.extensions,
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
        )
        sources = {module.name: module.sources for module in translated}
        for module in self.extensions:
            module.sources = sources[module.name]
        super().build_extensions()

    def check_compiler(self) -> None:
        probe = Path(self.build_temp, "probe.c")
        probe.write_text('#include <Python.h>\n#include "system.h"\n#include "vector.h"\n')
        flags = INSTRUCTION_SET_FLAGS["avx512"] if IS_X86 else []
        try:
            self.compiler.compile(
                [str(probe)], self.build_temp, include_dirs=HEADER_FOLDERS, extra_postargs=flags
            )
        except (CCompilerError, ExecError):
            raise SystemExit(NEEDS_COMPILER.format(compiler=self.compiler.compiler_so[0])) from None


class BuildEngineWithZig(BuildEngine):
    """setuptools knows only MSVC, and MinGW's GCC, which misaligns AVX vectors on the stack."""

    def check_compiler(self) -> None:
        if sysconfig.get_platform() != "win-amd64":
            raise SystemExit("On Windows skdnn needs the x64 build of Python.")
        if not find_spec("ziglang"):
            raise SystemExit(NEEDS_ZIG)

    def build_extension(self, module: Extension) -> None:
        # zig writes an import library beside its output, which must stay out of the wheel.
        built = Path(self.build_temp, f"{module.name}.pyd")
        # Naming the target keeps zig from using all that this processor has. Python's headers
        # define MS_WIN64 only for MSVC.
        command = [sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu"]
        command += ["-shared", "-s", "-DMS_WIN64", "-DNDEBUG", "-fwrapv"]
        command += [f"-I{folder}" for folder in (*module.include_dirs, *self.include_dirs)]
        command += [f"-L{folder}" for folder in self.library_dirs if Path(folder).is_dir()]
        command += [*module.extra_compile_args, *module.sources, "-o", str(built)]
        command += [f"-lpython{sys.version_info.major}{sys.version_info.minor}"]
        if subprocess.run(command).returncode:
            raise SystemExit(f"zig could not build {module.name}.")
        destination = Path(self.get_ext_fullpath(module.name))
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(built, destination)


if CHECKS not in CHECK_FLAGS:
    raise SystemExit(f"SKDNN_CHECKS must be bounds, address or thread, not {CHECKS!r}.")
if sys.platform == "darwin":
    # A universal Python would compile for both processors, and Arm refuses the flags for AVX.
    os.environ.setdefault("ARCHFLAGS", "-arch x86_64" if IS_X86 else "-arch arm64")

extensions = [
    extension(source)
    for source in sorted(ENGINE.rglob("*.pyx"))
    if IS_X86 or not source.stem.startswith("avx")
]
memoryview_support = Extension(
    MEMORYVIEW_MODULE, [str(ENGINE / "_memoryview.c")], extra_compile_args=["-g0", "-O2"]
)
setup(
    ext_modules=[*extensions, memoryview_support],
    cmdclass={"build_ext": BuildEngineWithZig if WINDOWS else BuildEngine},
    options={"build": {"build_base": str(BUILD_FOLDER)}, "build_ext": {"parallel": os.cpu_count()}},
)
