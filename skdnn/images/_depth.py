"""Learns which values of deep pictures become black and white, and brings them to eight bits."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from skdnn._rules import one_of, real, sequence
from skdnn._warnings import warn
from skdnn.images._decoding import Deep, decode_if_deep, from_bytes
from skdnn.images._sources import read_in_batches

if TYPE_CHECKING:
    from PIL.Image import Image

Ranges = dict[str, tuple[float, float]]  # black and white, for "integer" and for "float" pixels

PIXELS_PER_OUTLIER = 100_000  # a sensor's dead and hot pixels
LEAST_SHARE_OF_BITS = 0.75


def learn_ranges(sources: list[Any], n_threads: int | None = None) -> Ranges:
    """One range serves all the pictures, so that they keep their relative brightness."""
    found: dict[str, list[np.ndarray]] = {}
    for _, batch in read_in_batches(sources, _measure, n_threads):
        for kind, extremes in filter(None, batch):
            found.setdefault(kind, []).append(extremes)
    return {kind: _choose_range(kind, np.array(extremes)) for kind, extremes in found.items()}


def check_ranges(saved: Mapping[str, Any]) -> Ranges:
    kinds, ends = one_of("integer", "float"), sequence(real("(-1e39, 1e39)"), 2, 2)
    ranges = {kinds.check("ranges_", x): ends.check("ranges_", pair) for x, pair in saved.items()}
    if any(black >= white for black, white in ranges.values()):
        raise ValueError("ranges_ must put black below white.")
    return ranges


def to_eight_bits(picture: Deep, ranges: Ranges) -> "Image":
    values, kind = picture.values, _kind_of(picture)
    if kind in ranges:
        black, white = ranges[kind]
    else:
        black, white = 0, 1 if kind == "float" else 65535 if values.itemsize == 2 else 255
        if not black <= values.min() <= values.max() <= white + 0.001:
            raise ValueError(
                f"its {values.dtype} pixels run from {values.min():g} to {values.max():g}, and not "
                f"from 0 to {white}. Call fit on such pictures, to learn their range."
            )
    levels = np.rint((values - np.float64(black)).astype(float) * (255 / (white - black)))
    clipped = levels.clip(0, 255)
    if np.mean(clipped != levels) > 0.5:
        warn(
            f"Most of a picture's pixels lie outside the range that fit learned, from {black:g} to "
            f"{white:g}, and are clipped. Fit on pictures like it."
        )
    layers = [clipped.astype(np.uint8), *([] if picture.alpha is None else [picture.alpha])]
    return from_bytes(np.dstack(layers))


def _kind_of(picture: Deep) -> str:
    return "float" if picture.values.dtype.kind == "f" else "integer"


def _measure(source: Any) -> tuple[str, np.ndarray] | None:
    """The least value, the least and the greatest but for outliers, and the greatest."""
    if (picture := decode_if_deep(source)) is None:
        return None
    values = picture.values
    n_colours = values.size // (values.shape[0] * values.shape[1])
    n_outliers = min(n_colours + values.size // PIXELS_PER_OUTLIER, (values.size - 1) // 2)
    places = [0, n_outliers, values.size - 1 - n_outliers, values.size - 1]
    return _kind_of(picture), np.partition(values, places, axis=None)[places].astype(float)


def _choose_range(kind: str, extremes: np.ndarray) -> tuple[float, float]:
    (least, low), (high, greatest) = extremes[:, :2].min(axis=0), extremes[:, 2:].max(axis=0)
    span = high - low or np.inf
    black = float(least if low - least <= span / 2 else low)
    white = float(greatest if greatest - high <= span / 2 else high)
    # Pictures that nearly fill some number of bits keep its scale, on which later ones will fit.
    full = 1 if kind == "float" and white <= 1 else 2 ** max(1, int(white)).bit_length() - 1
    if 0 <= black <= white <= full and not 0 < white - black < LEAST_SHARE_OF_BITS * full:
        return 0.0, float(full)
    return black, white if white > black else black + max(1.0, abs(black))
