"""The systems that take part, and the process environment in which each does best."""

import os
import sys
from dataclasses import dataclass, field
from importlib.util import find_spec
from shutil import which


@dataclass(frozen=True)
class System:
    label: str
    modules: tuple[str, ...]
    variables: dict[str, str] = field(default_factory=dict)
    python: str = sys.executable
    build: str | None = None

    def missing_modules(self) -> list[str]:
        if self.build is not None:
            is_built = self.build and os.path.isdir(os.path.join(self.build, "skdnn"))
            return [] if is_built else ["the build that EARLIER_BUILD should name"]
        if self.python != sys.executable:  # a failed import there is listed with the failures
            return [] if which(self.python) else [self.python]
        return [module for module in self.modules if find_spec(module) is None]


# Without these, glibc returns each large tensor to the kernel and faults it in again next step.
KEEP_HEAP = {"MALLOC_TRIM_THRESHOLD_": "4000000000", "MALLOC_MMAP_THRESHOLD_": "1000000000"}

SYSTEMS = {
    "skdnn": System("skdnn", ("skdnn",)),
    # Another version, to race against: a folder that holds its built package.
    "earlier": System("Earlier skdnn", ("skdnn",), build=os.getenv("EARLIER_BUILD", "")),
    "bfloat16": System("skdnn bfloat16", ("skdnn",)),
    "mlp": System("MLP", ("sklearn",)),
    "pytorch": System("PyTorch", ("torch",), KEEP_HEAP),
    "jax": System("JAX", ("jax", "optax"), {"JAX_PLATFORMS": "cpu"}),
    "onnxruntime": System("ONNX Runtime", ("onnxruntime", "onnx", "skdnn")),
    "boosting": System("HistGradientBoosting", ("sklearn",)),
    "forest": System("RandomForest", ("sklearn",)),
    "catboost": System("CatBoost", ("catboost",)),
    "lightgbm": System("LightGBM", ("lightgbm",)),
    "linear": System("Linear", ("sklearn",)),
    "tfidf": System("TF-IDF and linear", ("sklearn",)),
    "logistic": System("LogisticRegression", ("sklearn",)),
    # aeon holds NumPy and pandas back, so it may have a virtual environment of its own.
    "minirocket": System(
        "MiniRocket", ("aeon",), python=os.path.abspath(os.getenv("AEON_PYTHON") or sys.executable)
    ),
}

# Inherited values would handicap some systems only; CPU affinity sets the thread counts instead.
HANDICAPS = (
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
    "OPENBLAS_NUM_THREADS",
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
)

AVX2_ONLY = {
    "SKDNN_ISA": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def environment(system: str, avx2: bool) -> dict[str, str]:
    variables = {name: value for name, value in os.environ.items() if name not in HANDICAPS}
    variables |= SYSTEMS[system].variables
    if build := SYSTEMS[system].build:
        variables["BENCHMARKED_BUILD"] = os.path.abspath(build)
    if avx2:
        variables |= AVX2_ONLY | {"NPY_DISABLE_CPU_FEATURES": " ".join(_numpy_avx512_targets())}
    return variables


def _numpy_avx512_targets() -> list[str]:
    # The names differ between releases, and NumPy objects to one that it does not know.
    from numpy.lib.introspect import opt_func_info

    targets = {
        target
        for signatures in opt_func_info().values()
        for loop in signatures.values()
        for target in loop["available"].split()
    }
    return sorted(name for name in targets if name.startswith(("AVX512", "X86_V4")))
