"""Turns photographs of any sizes and formats into one array. This needs Pillow."""

import warnings
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from skdnn._rules import SIZE, brief

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["ImageLoader"]


class ImageLoader(TransformerMixin, BaseEstimator):
    """Load images of any sizes as one ``uint8`` array of square RGB pictures.

    Each is turned upright by its EXIF orientation, cropped to the largest square about its centre,
    and resized. Grey is repeated into three channels, 16 bits are scaled to 8, and what is
    transparent becomes white. Colour profiles are ignored. It learns nothing, so needs no `fit`.

    Parameters
    ----------
    size : int, default=224
        The side of each picture, in pixels.

    Notes
    -----
    A file's content decides its format, not its extension. One that is broken, or has more pixels
    than ``PIL.Image.MAX_IMAGE_PIXELS``, raises a ValueError that names it.

    Examples
    --------
    >>> import numpy as np
    >>> from skdnn.images import ImageLoader
    >>> ImageLoader(32).transform([np.zeros((480, 640, 3), np.uint8), np.ones((20, 10))]).shape
    (2, 32, 32, 3)
    """

    def __init__(self, size: int = 224) -> None:
        self.size = size

    def fit(self, X: Any, y: Any = None) -> "ImageLoader":
        """Check `size`. No image is read.

        Parameters
        ----------
        X : sequence of length n_samples
            Ignored.
        y : None
            Ignored.

        Returns
        -------
        self : object
            This loader.
        """
        SIZE.check("size", self.size)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Load the images.

        Parameters
        ----------
        X : sequence of length n_samples, or table of one column
            Paths, Pillow images or arrays. An array is (height, width), or has a last axis of 1 to
            4 channels: grey, grey and alpha, RGB or RGBA. Floats run from 0 to 1, ``uint16`` to
            65,535 and other integers to 255.

        Returns
        -------
        images : ndarray of shape (n_samples, size, size, 3)
            Pixels from 0 to 255.
        """
        size, sources = SIZE.check("size", self.size), _list_sources(X)
        try:
            from PIL import Image
        except ImportError as error:
            raise ImportError("ImageLoader needs Pillow: pip install pillow") from error
        images = np.empty((len(sources), size, size, 3), np.uint8)
        for number, source in enumerate(sources):
            name = fspath(source) if isinstance(source, str | PathLike) else f"Image {number} of X"
            try:
                images[number] = _load(source, size)
            except (FileNotFoundError, PermissionError):  # these name the file
                raise
            except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
                raise ValueError(
                    f"{name} is too large: it has over {Image.MAX_IMAGE_PIXELS:,} pixels. If you "
                    f"trust it, raise PIL.Image.MAX_IMAGE_PIXELS."
                ) from error
            except Exception as error:  # Pillow's decoders raise many kinds
                raise ValueError(f"{name} cannot be read as an image: {error}") from error
        return images

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _list_sources(X: Any) -> list[Any]:
    if len(getattr(X, "shape", ())) == 2:
        if X.shape[1] != 1:
            raise ValueError(f"X must be a list of images or one column; got the shape {X.shape}.")
        X = np.asarray(X)[:, 0]
    if isinstance(X, str | bytes) or not np.iterable(X):
        raise TypeError(
            f"X must be a list of paths or images; got {brief(X)}. For a folder, pass "
            f"sorted(Path(folder).iterdir())."
        )
    return list(X)


def _load(source: Any, size: int) -> "Image":
    from PIL import Image

    if isinstance(source, Image.Image):
        return _square(source, size)
    if not isinstance(source, str | PathLike):
        return _square(_from_array(np.asarray(source)), size)
    with warnings.catch_warnings():
        warnings.simplefilter("error", Image.DecompressionBombWarning)
        with Image.open(fspath(source)) as image:
            image.draft(None, (3 * size, 3 * size))  # a large JPEG decodes faster at a fraction
            return _square(image, size)


def _square(original: "Image", size: int) -> "Image":
    from PIL import Image, ImageOps

    image = ImageOps.exif_transpose(original)
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion would clip these at 255
        values = np.asarray(image)
        # Pillow holds some formats' 16 bits in 32.
        has_16_bits = image.mode == "I" and original.format in ("PNG", "PPM")
        image = _from_array(values.astype(np.uint16) if has_16_bits else values)
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return ImageOps.fit(image.convert("RGB"), (size, size))


def _from_array(values: np.ndarray) -> "Image":
    from PIL import Image

    kind, shape = values.dtype.kind, values.shape
    if kind not in "biuf" or not values.size or len(shape) not in (2, 3) or shape[2:] > (4,):
        raise ValueError(
            f"expected a path, a Pillow image, or numbers of shape (height, width) or (height, "
            f"width, 1 to 4 channels); got {values.dtype} of shape {shape}."
        )
    white = 1 if kind in "bf" else 65535 if (kind, values.itemsize) == ("u", 2) else 255
    if not 0 <= values.min() <= values.max() <= white + 0.001:  # rounding may overshoot
        raise ValueError(
            f"{values.dtype} pixels must lie from 0 to {white}, but these run from "
            f"{values.min():g} to {values.max():g}."
        )
    if values.dtype != np.uint8:
        values = np.rint(values.astype(np.float32) * (255 / white)).astype(np.uint8)
    return Image.fromarray(values[..., 0] if shape[2:] == (1,) else values)
