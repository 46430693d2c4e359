"""Takes pictures in whatever form they come, reads them a batch at a time, and names a bad one."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from os import PathLike, fsdecode
from typing import Any, TypeVar

import narwhals.stable.v2 as nw
import numpy as np

from skdnn._plan.threads import usable_threads
from skdnn._rules import brief

BATCH_PER_THREAD = 8

Result = TypeVar("Result")


def import_pillow() -> Any:
    try:
        from PIL import Image
    except ImportError as error:
        raise ImportError("skdnn.images needs Pillow: pip install pillow") from error
    return Image


def list_sources(X: Any) -> list[Any]:
    """An entry for each picture, which can be read more than once."""
    shape: Any = getattr(X, "shape", ())
    if len(shape) == 2:
        if shape[1] != 1:
            raise ValueError(f"X must be a list of images or one column; got the shape {shape}.")
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        X = frame[:, 0].to_list() if isinstance(frame, nw.DataFrame) else np.asarray(X)[:, 0]
    elif len(shape) == 3 and shape[2] in (3, 4):
        raise ValueError(f"X of shape {shape} is one colour image. Pass a list of images: [X].")
    elif isinstance(column := nw.from_native(X, series_only=True, pass_through=True), nw.Series):
        X = column.to_list()
    if isinstance(X, str | bytes | bytearray | Mapping) or _is_file(X) or not np.iterable(X):
        raise TypeError(
            f"X must be a list of paths or images; got {brief(X)}. Put one image in a list, and "
            f"for a folder see skdnn.images.list_images."
        )
    return [x.read() if _is_file(x) and not _can_rewind(x) else x for x in X]


def read_in_batches(
    sources: list[Any], read: Callable[[Any], Result], n_threads: int | None = None
) -> Iterator[tuple[slice, list[Result]]]:
    """What `read` makes of each source. Pillow lets go of the GIL, so threads share the work."""
    pillow, n_threads = import_pillow(), max(1, usable_threads(n_threads))

    def read_named(number: int, source: Any) -> Result:
        with _naming(sources[number], number):
            return read(source)

    for start in range(0, len(sources), BATCH_PER_THREAD * n_threads):
        numbers = range(start, min(start + BATCH_PER_THREAD * n_threads, len(sources)))
        with warnings.catch_warnings(), ThreadPoolExecutor(n_threads) as pool:
            warnings.simplefilter("error", pillow.DecompressionBombWarning)
            # Faults in a file's tags do no harm to its pixels.
            warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
            batch = [_detached(sources[number], number) for number in numbers]
            each = map if min(n_threads, len(batch)) == 1 else pool.map
            results = list(each(read_named, numbers, batch))
        yield slice(numbers.start, numbers.stop), results


def _is_file(source: Any) -> bool:
    return hasattr(source, "read")


def _can_rewind(file: Any) -> bool:
    """A closed file counts, so that it fails later, under its name."""
    return getattr(file, "closed", False) or getattr(file, "seekable", bool)()


def _detached(source: Any, number: int) -> Any:
    """Threads must not share a file's position, and one file may be in the list twice."""
    with _naming(source, number):
        if _is_file(source):
            source.seek(0)
            if isinstance(content := source.read(), str):
                raise ValueError("it is open as text. Open it with the mode 'rb'.")
            return content
        if isinstance(source, import_pillow().Image):
            source.load()
    return source


@contextmanager
def _naming(source: Any, number: int) -> Iterator[None]:
    pillow = import_pillow()
    name = fsdecode(source) if isinstance(source, str | PathLike) else f"Image {number} of X"
    try:
        yield
    except (FileNotFoundError, PermissionError, MemoryError):  # the first two name the file
        raise
    except (pillow.DecompressionBombError, pillow.DecompressionBombWarning) as error:
        raise ValueError(
            f"{name} is too large: it has over {pillow.MAX_IMAGE_PIXELS:,} pixels. If you trust "
            f"it, raise PIL.Image.MAX_IMAGE_PIXELS."
        ) from error
    except Exception as error:  # Pillow's decoders raise many kinds
        raise ValueError(f"{name} cannot be read as an image: {error}") from error
