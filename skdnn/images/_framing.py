"""Makes an RGB picture of a given size out of any source."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import ndimage

from skdnn._graph.shapes import Pair
from skdnn._rules import integer, sequence
from skdnn.images._decoding import Deep, decode
from skdnn.images._depth import Ranges, to_eight_bits

if TYPE_CHECKING:
    from PIL.Image import Image

WHITE = 255
GROUNDS = (WHITE, 0, 128)  # in order of preference
LEAST_CONTRAST = 48
TOLERATED_LOST_OUTLINE = 0.25


def check_size(size: Any, longest: int) -> Pair:
    side = integer(1, longest)
    size = (side | sequence(side, 2, 2)).check("size", size)
    return (size, size) if isinstance(size, int) else size


@dataclass(frozen=True)
class Framing:
    size: Pair  # height and width
    resize: str
    ranges: Ranges
    grounds: tuple[int, ...] = GROUNDS

    def load(self, source: Any) -> np.ndarray:
        # Decoding a JPEG at a fraction of its size is fast, and at three times ours loses nothing.
        image = decode(source, 3 * max(self.size))
        if isinstance(image, Deep):
            image = to_eight_bits(image, self.ranges)
        if image.has_transparency_data:
            image = self._on_ground(image.convert("RGBA"))
        return np.asarray(self._resized(image.convert("RGB")))

    def _on_ground(self, image: "Image") -> "Image":
        """The first ground against which most of the outline of what is opaque can be seen."""
        from PIL import Image

        pixels = np.asarray(image)
        outline = pixels[ndimage.maximum_filter(pixels[..., 3] < 255, size=3)].astype(np.int16)
        colours, weights = outline[:, :3], outline[:, 3]

        def lost_on(ground: int) -> float:
            is_lost = np.abs(colours - ground).max(axis=1) < LEAST_CONTRAST
            return max(weights[is_lost].sum(), TOLERATED_LOST_OUTLINE * weights.sum())

        ground = (min(self.grounds, key=lost_on),) * 3
        return Image.alpha_composite(Image.new("RGBA", image.size, ground), image)

    def _resized(self, image: "Image") -> "Image":
        from PIL import Image, ImageOps

        height, width = self.size
        if self.resize == "crop":
            return ImageOps.fit(image, (width, height))
        if self.resize == "stretch":
            return image.resize((width, height), Image.Resampling.BICUBIC)
        # Pillow's own padding fails on a strip that would shrink to less than a pixel.
        factor = min(width / image.width, height / image.height)
        across, down = (max(1, round(side * factor)) for side in image.size)
        frame = Image.new("RGB", (width, height))
        corner = (width - across) // 2, (height - down) // 2
        frame.paste(image.resize((across, down), Image.Resampling.BICUBIC), corner)
        return frame
