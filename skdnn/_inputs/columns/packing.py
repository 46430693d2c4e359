"""Many texts as two arrays. A string array pads all to the longest, and skops is slow on lists."""

import operator
from collections.abc import Sequence
from itertools import pairwise

import numpy as np


def pack(texts: Sequence[str]) -> dict[str, np.ndarray]:
    return {
        "utf8": np.frombuffer("".join(texts).encode(errors="surrogatepass"), np.uint8),
        "bounds": np.cumsum([0, *map(len, texts)]),
    }


def unpack(utf8: np.ndarray, bounds: np.ndarray) -> tuple[str, ...]:
    if not isinstance(utf8, np.ndarray) or (utf8.dtype, utf8.ndim) != (np.uint8, 1):
        raise TypeError("The text of the levels must be an array of bytes.")
    text = utf8.tobytes().decode(errors="surrogatepass")
    ends = list(map(operator.index, bounds))
    if ends[:1] != [0] or ends[-1] != len(text) or ends != sorted(ends):
        raise ValueError("The bounds of the levels do not match their text.")
    return tuple(text[start:end] for start, end in pairwise(ends))
