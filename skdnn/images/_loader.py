"""Turns photographs of any sizes and formats into one array."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from skdnn._graph.shapes import Pair
from skdnn._rules import LARGEST_SIZE, one_of
from skdnn.images._depth import check_ranges, learn_ranges
from skdnn.images._framing import GROUNDS, WHITE, Framing, check_size
from skdnn.images._sources import list_sources, read_in_batches
from skdnn.images._transformer import PictureTransformer


class ImageLoader(PictureTransformer):
    """Load images of any sizes as one ``uint8`` array of RGB pictures.

    Each is turned upright by its EXIF orientation and resized. Grey is repeated into three
    channels. What is transparent becomes white, or else black or grey if white would hide the
    outline of the rest. Colour profiles are ignored.

    Parameters
    ----------
    size : int or tuple of (int, int), default=224
        The side of each picture in pixels, or its height and width.
    resize : {"stretch", "pad", "crop"}, default="stretch"
        How an image of other proportions is fitted. ``"stretch"`` keeps all of it and changes its
        proportions. ``"pad"`` keeps both, between black margins. ``"crop"`` keeps the middle.

    Attributes
    ----------
    ranges_ : dict
        The values that become black and white in deep images, which are files of 16 or 32 bits and
        ``uint16`` arrays. It has an entry for ``"integer"`` and for ``"float"`` pixels, if `fit`
        met any. Without one, 16 bits run to 65,535, so only deep images need `fit`.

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

    def __init__(self, size: int | Pair = 224, *, resize: str = "stretch") -> None:
        self.size, self.resize = size, resize

    def fit(self, X: Any, y: Any = None) -> "ImageLoader":
        """Learn the range of any deep images. Of other files, only the header is read.

        Parameters
        ----------
        X : sequence of length n_samples, or table of one column
            The images, as for `transform`.
        y : None
            Ignored.

        Returns
        -------
        self : object
            This loader.
        """
        self._framing()
        self.ranges_ = {} if X is None else learn_ranges(list_sources(X))
        self.__dict__.pop("_grounds", None)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Load the images.

        Parameters
        ----------
        X : sequence of length n_samples, or table of one column
            Paths, the bytes of files, open files, Pillow images or arrays. An array is (height,
            width), or has a last axis of 1 to 4 channels: grey, grey and alpha, RGB or RGBA. Floats
            run from 0 to 1, and integers other than ``uint16`` to 255.

        Returns
        -------
        images : ndarray of shape (n_samples, height, width, 3)
            Pixels from 0 to 255.
        """
        return self._transform(list_sources(X))

    def _transform(self, sources: list[Any]) -> np.ndarray:
        framing = self._framing()
        images = np.empty((len(sources), *framing.size, 3), np.uint8)
        for rows, batch in read_in_batches(sources, framing.load):
            images[rows] = batch
        return images

    def _framing(self) -> Framing:
        return Framing(
            check_size(self.size, LARGEST_SIZE),
            one_of("stretch", "pad", "crop").check("resize", self.resize),
            check_ranges(getattr(self, "ranges_", {})),
            getattr(self, "_grounds", GROUNDS),
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A loader from before `resize` must give the pictures that its model was trained on.
        former = {} if "resize" in state else {"resize": "crop", "_grounds": (WHITE,)}
        super().__setstate__(former | state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
