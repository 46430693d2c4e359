"""From one source to its upright pixels, with all their bits."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image

ORIENTATION = 0x0112
# What each EXIF orientation asks for.
_TURNS = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}
_DEEP_COLOUR = re.compile(r"RGB[AX]?;16[BLN]")
_OTHER_BYTE = {"B": "L", "L": "B", "N": "B"}  # every supported processor is little-endian


class Deep(NamedTuple):
    """A picture of more than eight bits, which says nothing of the range that it uses."""

    values: np.ndarray  # [row][column], then any colours
    alpha: np.ndarray | None = None  # of bytes


def decode(source: Any, least_side: int) -> "Image | Deep":
    """A large JPEG may come at a fraction of its size, but with sides of at least `least_side`."""
    from PIL import Image

    if isinstance(source, Image.Image):
        return _from_image(source)
    if not _is_encoded(source):
        return _from_array(np.asarray(source))
    with _open(source) as image:
        if not _has_deep_colour(image):
            image.draft(None, (least_side, least_side))
            return _from_image(image)
        high = np.asarray(_upright(image)).astype(np.uint16)
    # Pillow keeps the high byte of each colour. Told the opposite order, it keeps the low one.
    with _open(source) as image:
        image.tile = [_with_other_byte(tile) for tile in image.tile]
        return _from_array(high << 8 | np.asarray(_upright(image)))


def decode_if_deep(source: Any) -> Deep | None:
    """Of any other file, only the header is read."""
    if _is_encoded(source):
        with _open(source) as image:
            if not (_has_deep_grey(image) or _has_deep_colour(image)):
                return None
    picture = decode(source, 1)
    return picture if isinstance(picture, Deep) else None


def from_bytes(values: np.ndarray) -> "Image":
    from PIL import Image

    return Image.fromarray(values[..., 0] if values.shape[2:] == (1,) else values)


def _is_encoded(source: Any) -> bool:
    return isinstance(source, str | PathLike | bytes | bytearray | memoryview)


@contextmanager
def _open(source: Any) -> Iterator[Any]:
    from PIL import Image

    file = fspath(source) if isinstance(source, str | PathLike) else io.BytesIO(source)
    try:
        image = Image.open(file)
    except Image.UnidentifiedImageError:
        raise ValueError("its content is in no format that Pillow knows.") from None
    with image:
        yield image


def _has_deep_grey(image: "Image") -> bool:
    return image.mode.startswith(("I", "F"))


def _has_deep_colour(image: Any) -> bool:
    modes = [x[0] if x and isinstance(x, tuple) else x for *_, x in image.tile or ()]
    return bool(modes) and all(_DEEP_COLOUR.fullmatch(str(mode)) for mode in modes)


def _with_other_byte(tile: Any) -> Any:
    *place, args = tile
    mode, *rest = args if isinstance(args, tuple) else [args]
    make = getattr(tile, "_make", tuple)  # newer releases of Pillow name a tile's fields
    return make([*place, (mode[:-1] + _OTHER_BYTE[mode[-1]], *rest)])


def _upright(image: "Image") -> "Image":
    """Pillow's own function writes all the tags out again, and so fails on any mistyped one."""
    from PIL import Image

    image.load()  # which turns a TIFF, and drops its tag
    try:
        turn = _TURNS.get(int(image.getexif().get(ORIENTATION, 1)))
    except Exception:  # its parser raises many kinds, and the pixels are sound all the same
        turn = None
    return image.transpose(Image.Transpose[turn]) if turn else image


def _from_image(original: "Image") -> "Image | Deep":
    image = _upright(original)
    if not _has_deep_grey(image):
        return image
    values = np.asarray(image)
    if image.mode == "I" and original.format in ("PNG", "PPM"):  # Pillow holds their 16 bits in 32
        values = values.astype(np.uint16)
    if not np.isfinite(values).all():
        raise ValueError("its pixels contain NaN or infinity.")
    return Deep(values)


def _from_array(values: np.ndarray) -> "Image | Deep":
    kind, shape = values.dtype.kind, values.shape
    if kind not in "biuf" or not values.size or len(shape) not in (2, 3) or shape[2:] > (4,):
        raise ValueError(
            f"expected a path, bytes, an open file, a Pillow image, or numbers of shape (height, "
            f"width) or (height, width, 1 to 4 channels); got {values.dtype} of shape {shape}."
        )
    if (kind, values.itemsize) == ("u", 2):
        if shape[2:] not in ((2,), (4,)):
            return Deep(values)
        return Deep(values[..., :-1], np.rint(values[..., -1] / 257).astype(np.uint8))
    white = 1 if kind in "bf" else 255
    if not 0 <= values.min() <= values.max() <= white + 0.001:  # rounding may overshoot
        raise ValueError(
            f"{values.dtype} pixels must lie from 0 to {white}, but these run from "
            f"{values.min():g} to {values.max():g}."
        )
    if values.dtype != np.uint8:
        values = np.rint(values.astype(np.float32) * (255 / white)).astype(np.uint8)
    return from_bytes(values)
