"""Draws where in a sample a network with a global-average-pooling head finds its evidence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skdnn._data.classes import Classes
from skdnn._data.values import Values
from skdnn._graph.graph import INPUT, OUTPUT, Graph, is_idle
from skdnn._graph.nodes import GlobalPooling, Sliding
from skdnn.inspection._drawing import centred_colours, draw_sample, one_axes
from skdnn.inspection._probe import Probe, check_index


class ClassActivationDisplay:
    """A class activation map over its sample: red is evidence for the class, blue against.

    The map is the output layer applied at each position of the last feature maps, so it needs
    ``head="gap"``. Its mean is the class's logit or, for a regressor, the prediction (its logarithm
    under the Poisson loss). Create one with :meth:`from_estimator`.

    Parameters
    ----------
    sample : ndarray of shape (height, width, n_channels) or (width, n_channels)
        The image or signal.
    activation_map : ndarray of shape (map_height, map_width) or (map_width,)
        The evidence at each position.
    target : object, default=None
        The class, or the number of the output, for the title.
    extent : tuple of float, default=None
        The map's (left, right, bottom, top) in the sample's pixels, as for matplotlib's `imshow`.
        By default it covers the sample.

    Attributes
    ----------
    im_ : matplotlib AxesImage
        The map.
    ax_ : matplotlib Axes
        The axes that hold it.
    figure_ : matplotlib Figure
        The figure that holds them.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skdnn import CNNClassifier
    >>> from skdnn.inspection import ClassActivationDisplay
    >>> digits = load_digits()
    >>> network = CNNClassifier(8, head="gap", pooling=None, max_iter=1, tol=None)
    >>> network = network.fit(digits.images, digits.target)
    >>> display = ClassActivationDisplay.from_estimator(network, digits.images, target=7)
    >>> display.activation_map.shape
    (8, 8)
    >>> logit = network.decision_function(digits.images[:1])[0, 7]
    >>> bool(abs(display.activation_map.mean() - logit) < 1e-4)
    True
    """

    def __init__(
        self,
        *,
        sample: np.ndarray,
        activation_map: np.ndarray,
        target: Any = None,
        extent: Sequence[float] | None = None,
    ) -> None:
        self.sample = sample
        self.activation_map = activation_map
        self.target = target
        self.extent = extent

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike,
        *,
        sample_index: int = 0,
        target: Any = None,
        ax: Any = None,
        colorbar: bool = True,
        **kwargs: Any,
    ) -> "ClassActivationDisplay":
        """Compute one sample's class activation map and draw it.

        Parameters
        ----------
        estimator : estimator
            A CNN fitted with ``head="gap"``, a pipeline that ends in one, or a refitted search.
        X : array-like of shape (n_samples, ...)
            Samples like those in `fit`.
        sample_index : int, default=0
            Which of them to draw.
        target : object, default=None
            A member of `classes_`, by default the likeliest; or for a regressor the number of an
            output, by default the first.
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        colorbar : bool, default=True
            Whether to add a colour bar.
        **kwargs : dict
            Passed to matplotlib's `imshow`.

        Returns
        -------
        display : ClassActivationDisplay
            The map and its artists.
        """
        probe = Probe(estimator, X)
        probe.require_convolutions(cls.__name__)
        last_maps = _find_last_maps(probe.graph)
        row = check_index("sample_index", sample_index, len(probe.X), "samples in X")
        weights, bias = probe.model.arrays_by_node()[OUTPUT]
        evidence = probe.maps(row, last_maps) @ weights + bias
        match probe.fitted.targets:
            case Classes(classes=classes):
                target, evidence = _choose_class(classes.tolist(), target, evidence)
            case Values(center=center, spread=spread):
                target = check_index(
                    "target", 0 if target is None else target, len(center), "outputs"
                )
                evidence = (evidence * spread + center)[..., target]
        display = cls(
            sample=np.array(probe.X[row], dtype=float),
            activation_map=evidence,
            target=target,
            extent=_extent(probe.graph, last_maps),
        )
        return display.plot(ax, colorbar=colorbar, **kwargs)

    def plot(
        self, ax: Any = None, *, colorbar: bool = True, **kwargs: Any
    ) -> "ClassActivationDisplay":
        """Draw the map.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        colorbar : bool, default=True
            Whether to add a colour bar.
        **kwargs : dict
            Passed to matplotlib's `imshow`.

        Returns
        -------
        display : ClassActivationDisplay
            This display.
        """
        self.ax_ = ax = one_axes(type(self), ax)
        self.figure_ = ax.figure
        draw_sample(ax, self.sample, colour=False)
        limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
        extent = [*limits["xlim"], *limits["ylim"]] if self.extent is None else list(self.extent)
        style = centred_colours(self.activation_map) | {"alpha": 0.5, "interpolation": "bilinear"}
        if self.sample.ndim == 2:  # a band of colour behind the signal
            extent[2:], style["aspect"] = limits["ylim"], "auto"
        else:
            ax.set(xticks=[], yticks=[])
        self.im_ = ax.imshow(np.atleast_2d(self.activation_map), extent=extent, **style | kwargs)
        ax.set(**limits, title="" if self.target is None else f"Evidence for {self.target}")
        if colorbar:
            self.figure_.colorbar(self.im_, ax=ax)
        return self


def _choose_class(classes: list[Any], target: Any, evidence: np.ndarray) -> tuple[Any, np.ndarray]:
    if evidence.shape[-1] == 1:  # two classes share one logit
        evidence = np.concatenate([-evidence, evidence], axis=-1)
    if target is None:
        target = classes[evidence.reshape(-1, len(classes)).mean(axis=0).argmax()]
    if np.ndim(target) or target not in classes:
        raise ValueError(f"target must be one of the classes {classes}; got {target!r}.")
    return target, evidence[..., classes.index(target)]


def _find_last_maps(graph: Graph) -> str:
    """The name of what the global average before the output layer reads."""
    *_, last, _ = [None, *(node for node in graph.nodes if not is_idle(node))]
    if not (isinstance(last, GlobalPooling) and last.reduction == "average"):
        raise ValueError(
            "A class activation map needs a network fitted with head='gap', or with layers that "
            "end in GlobalPool(). FeatureMapDisplay works with any head."
        )
    return last.inputs[0]


def _extent(graph: Graph, name: str) -> tuple[float, ...]:
    """Puts each cell of a node's maps on the centre of the pixels that it sees."""
    # The first cell's centre and the step between cells, each vertical and horizontal.
    grids = {INPUT: (np.zeros(2), np.ones(2))}
    for node in graph.up_to(name):
        first, step = grids[node.inputs[0]]
        if isinstance(node, Sliding):
            first = first + step * (np.array(node.reach) / 2 - np.array(node.padding)[:, 0])
            step = step * node.strides
        grids[node.name] = first, step
    first, step = grids[name]
    top, left = first - step / 2
    bottom, right = first - step / 2 + step * graph.shapes[name].plane
    return float(left), float(right), float(bottom), float(top)
