"""From image files to arrays of pixels or of features. This needs Pillow."""

from skdnn.images._features import ImageFeatures
from skdnn.images._folders import list_images
from skdnn.images._loader import ImageLoader

__all__ = ["ImageFeatures", "ImageLoader", "list_images"]

# Pickles name a class by its module. The public one lets the private files move.
ImageFeatures.__module__ = ImageLoader.__module__ = __name__
