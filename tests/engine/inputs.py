"""The forms in which the same values can reach the engine."""

import numpy as np

from skdnn._inputs.scaling import Scaling

DTYPES = ["bool", "float16", "float32", "float64"]
DTYPES += [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]


def _unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape)  # read-only too


LAYOUTS = {
    "plain": np.ascontiguousarray,
    "fortran": np.asfortranarray,
    "gaps between rows": lambda X: np.repeat(X, 2, axis=0)[::2],
    "gaps between values": lambda X: np.repeat(X, 3, axis=-1)[..., ::3],
    "rows reversed": lambda X: X[::-1].copy()[::-1],
    "all reversed": lambda X: np.flip(np.flip(X).copy()),
    "channels first": lambda X: np.moveaxis(np.moveaxis(X, -1, 1).copy(), 1, -1),
    "other byte order": lambda X: X.astype(X.dtype.newbyteorder()),
    "unaligned": _unaligned,
}


def random_scaling(kind, channels, centers=True, indicated=None):
    """`kind` is None, "standard" or "robust". Giving `indicated` columns turns imputation on."""
    rng = np.random.default_rng(3)
    return Scaling(
        rng.normal(size=channels) if kind and centers else np.zeros(channels),
        rng.uniform(0.5, 2, channels) if kind else np.ones(channels),
        soft_clip=kind == "robust",
        medians=None if indicated is None else rng.normal(size=channels),
        indicated=np.array(indicated or (), dtype=np.intp),
    )
