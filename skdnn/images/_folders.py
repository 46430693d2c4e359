"""Finds the photos in a folder that has a subfolder for each class."""

import os
from os import PathLike
from pathlib import Path

import numpy as np

from skdnn.images._sources import import_pillow

# Pillow knows these suffixes too, but they seldom mark a picture that it can decode.
_NOT_PICTURES = {"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF"}


def list_images(folder: str | PathLike) -> tuple[np.ndarray, np.ndarray]:
    """List the images in a folder that has a subfolder for each class.

    Files count by their extension, at any depth within a class's subfolder. Hidden files and
    folders are left out, and so is any file that lies in `folder` itself. No image is read.

    Parameters
    ----------
    folder : str or path
        Such as ``"pets"``, for ``pets/cat/1.jpg`` and ``pets/dog/2.png``.

    Returns
    -------
    paths : ndarray of str, of shape (n_images,)
        In sorted order, so shuffle them before you split them.
    labels : ndarray of str, of shape (n_images,)
        The name of each one's subfolder.
    """
    pillow = import_pillow()
    formats = pillow.registered_extensions()
    readable = pillow.OPEN.keys() - _NOT_PICTURES | {"MPO"}
    paths, labels = [], []
    for subfolder in sorted(x for x in Path(folder).iterdir() if x.is_dir() and _is_shown(x.name)):
        for parent, folders, names in os.walk(subfolder, onerror=_raise):
            folders[:] = sorted(filter(_is_shown, folders))
            for name in sorted(filter(_is_shown, names)):
                if formats.get(Path(name).suffix.lower()) in readable:
                    paths.append(os.path.join(parent, name))
                    labels.append(subfolder.name)
    if not paths:
        raise ValueError(
            f"{folder} has no subfolder with images. It needs one for each class, as in "
            f"{Path(folder, 'cat', '1.jpg')}."
        )
    return np.array(paths, dtype=object), np.array(labels)


def _is_shown(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _raise(error: OSError) -> None:
    raise error
