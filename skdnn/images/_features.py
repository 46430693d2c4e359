"""Turns photographs into the features of a pretrained network."""

from os import PathLike, fspath
from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils.validation import check_is_fitted

from skdnn._backbones.families import family_of, load_backbone
from skdnn._estimators.parameters.control import THREADS
from skdnn._graph.shapes import Pair
from skdnn._io.saving import FORMAT_VERSION, VERSION_KEY, loading
from skdnn._plan.prediction import NonFiniteError
from skdnn._rules import AUTO, BOOLEAN, instance, integer
from skdnn._training.progress import can_show_bar
from skdnn.images._depth import check_ranges, learn_ranges
from skdnn.images._framing import Framing, check_size
from skdnn.images._sources import list_sources, read_in_batches
from skdnn.images._transformer import PictureTransformer

LONGEST_SIDE = 2048
SECONDS_BEFORE_BAR = 2.0

_MODEL = instance("a name on the Hugging Face Hub or a folder", str, PathLike)
_VERBOSE = AUTO | BOOLEAN | integer(0)


class ImageFeatures(ClassNamePrefixFeaturesOutMixin, PictureTransformer):
    """Describe each image by one vector, from a pretrained network. It needs no labels.

    Images are read as :class:`ImageLoader` reads them, a batch at a time, and stretched to `size`.
    `fit` loads the network. A fitted transformer holds its weights, so it can be saved, and used
    with no connection. It needs the ``pretrained`` extra, and no PyTorch.

    Parameters
    ----------
    model : str or path, default="facebook/dinov2-small"
        A DINOv2 model or a timm ResNet: its name on the Hugging Face Hub, or a folder with its
        ``config.json`` and ``model.safetensors``. DINOv2 gives its class token, and then the mean
        of its patches' tokens. A ResNet gives the mean of each of its last maps.
    size : int or tuple of (int, int), default=224
        The side that the network sees in pixels, or the height and width, up to 2,048. DINOv2 takes
        the nearest multiple of its patch's side, which is 14. Time grows with the area.
    n_threads : int or None, default=None
        How many threads to use. None means all the usable cores. It changes no result.
    verbose : bool or "auto", default="auto"
        Whether to show a progress bar. ``"auto"`` shows one in a terminal or a notebook, once a
        call has taken two seconds.

    Attributes
    ----------
    size_ : tuple of (int, int)
        The height and width that the network sees.
    ranges_ : dict
        The values that become black and white in deep images, as in :class:`ImageLoader`.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from skdnn import DNNClassifier
    >>> from skdnn.images import ImageFeatures, list_images
    >>> model = make_pipeline(ImageFeatures(), DNNClassifier())
    >>> model.fit(*list_images("pets"))  # doctest: +SKIP
    """

    def __init__(
        self,
        model: str | PathLike = "facebook/dinov2-small",
        size: int | Pair = 224,
        *,
        n_threads: int | None = None,
        verbose: bool | str = "auto",
    ) -> None:
        self.model, self.size, self.n_threads, self.verbose = model, size, n_threads, verbose

    def fit(self, X: Any, y: Any = None) -> "ImageFeatures":
        """Load the network, which the first use of a name downloads, and learn `ranges_`.

        Parameters
        ----------
        X : sequence of length n_samples, or table of one column
            The images, as for `transform`.
        y : None
            Ignored.

        Returns
        -------
        self : object
            This transformer.
        """
        model, size = _MODEL.check("model", self.model), check_size(self.size, LONGEST_SIDE)
        _VERBOSE.check("verbose", self.verbose)
        n_threads = THREADS.check("n_threads", self.n_threads)
        ranges = {} if X is None else learn_ranges(list_sources(X), n_threads)
        backbone = load_backbone(model)
        self.size_, self.ranges_, self._backbone = backbone.usable_size(size), ranges, backbone
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Compute the features. An image's do not depend on the others, or on the threads.

        Parameters
        ----------
        X : sequence of length n_samples, or table of one column
            Paths, the bytes of files, open files, Pillow images or arrays, as for
            :meth:`ImageLoader.transform`.

        Returns
        -------
        features : ndarray of shape (n_samples, n_features)
            In float32. The default model gives 768.
        """
        check_is_fitted(self)
        return self._transform(list_sources(X))

    def _transform(self, sources: list[Any]) -> np.ndarray:
        n_threads = THREADS.check("n_threads", self.n_threads)
        framing = Framing(self.size_, "stretch", check_ranges(self.ranges_))
        features = np.empty((len(sources), self._n_features_out), np.float32)
        with self._progress_bar(len(sources)) as bar:
            for rows, batch in read_in_batches(sources, framing.load, n_threads):
                try:
                    features[rows] = self._backbone.features(np.stack(batch), n_threads)
                except NonFiniteError:
                    raise ValueError(
                        f"The weights of {self.model} are so large that its features overflow."
                    ) from None
                bar.update(len(batch))
        return features

    def _progress_bar(self, n_images: int) -> Any:
        from tqdm.auto import tqdm  # slow to import

        is_auto = _VERBOSE.check("verbose", self.verbose) == "auto"
        return tqdm(
            total=n_images,
            desc="Features",
            unit="image",
            disable=not (can_show_bar() if is_auto else self.verbose),
            delay=SECONDS_BEFORE_BAR * is_auto,
        )

    @property
    def _n_features_out(self) -> int:
        return self._backbone.n_features

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = self.__dict__ | {VERSION_KEY: FORMAT_VERSION}
        if isinstance(self.model, PathLike):  # a Path of one system cannot be loaded on another
            state["model"] = fspath(self.model)
        if backbone := state.pop("_backbone", None):
            state["_fitted"] = {"config": backbone.config, "arrays": backbone.arrays}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        with loading(state.pop(VERSION_KEY, None)):
            state |= {name: state[name] for name in self._get_param_names()}
            if state.keys() & {"_fitted", "size_", "ranges_"}:
                saved = state.pop("_fitted")
                backbone = family_of(saved["config"])(saved["config"], saved["arrays"])
                # Rounding to whole patches may have passed the limit.
                size = backbone.usable_size(check_size(state["size_"], 2 * LONGEST_SIDE))
                ranges = check_ranges(state["ranges_"])
                state |= {"size_": size, "ranges_": ranges, "_backbone": backbone}
        self.__dict__.update(state)
