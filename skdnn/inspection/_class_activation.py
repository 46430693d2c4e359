"""Draws where in a sample a network finds its evidence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skdnn._graph.graph import OUTPUT
from skdnn._targets.classes import Classes
from skdnn._targets.values import Values
from skdnn.inspection._drawing import centred_colours, draw_sample, one_axes
from skdnn.inspection._evidence import find_evidence
from skdnn.inspection._probe import Probe, check_index, find_network


class ClassActivationDisplay:
    """A class activation map over its sample: red is evidence for the class, blue against.

    The map is Grad-CAM's, with its negative values kept: the last feature maps, each weighted by
    the output's gradient summed over its positions. It is shifted so that its mean is the class's
    logit or, for a regressor, the prediction (its logarithm under the Poisson, gamma and Tweedie
    losses). After a global average, that is the output layer applied at each position. It is
    averaged over the `n_networks` and, under `average_flips`, with the mirror image's. Create one
    with :meth:`from_estimator`.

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
            A fitted CNN, a pipeline that ends in one, or a refitted search.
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
        estimator, X = find_network(estimator, X)
        probe, model = Probe(estimator, X), estimator._current().model
        probe.require_convolutions(cls.__name__)
        row = check_index("sample_index", sample_index, len(probe.X), "samples in X")
        views = [probe, *(Probe(estimator, X, i) for i in range(1, model.n_networks))]
        views += [view.mirrored() for view in views if model.graph.averages_flips]
        outputs = np.mean([view.outputs(slice(row, row + 1), OUTPUT)[0] for view in views], axis=0)
        match probe.fitted.targets:
            case Classes(classes=classes):
                target, output, factor = _choose_class(classes.tolist(), target, outputs)
                offset = 0.0
            case Values(center=center, spread=spread, goal=goal):
                target = output = check_index(
                    "target", 0 if target is None else target, len(center), "outputs"
                )
                factor, offset = spread[output], center[output]
                if goal.has_log_link:
                    factor, offset = 1.0, np.log(factor)
        evidence, sample = find_evidence(views, row, output, outputs[output]), probe.sample(row)
        values = evidence.values[0] if sample.ndim == 2 else evidence.values
        display = cls(
            sample=sample,
            activation_map=values * factor + offset,
            target=target,
            extent=evidence.extent,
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
        values = np.atleast_2d(self.activation_map)
        if self.sample.ndim == 3:
            values, extent = _cover(values, extent, self.sample.shape[:2])
        self.im_ = ax.imshow(values, extent=extent, **style | kwargs)
        ax.set(**limits)
        ax.set_title("" if self.target is None else f"Evidence for {self.target}", parse_math=False)
        if colorbar:
            self.figure_.colorbar(self.im_, ax=ax)
        return self


def _cover(
    values: np.ndarray, extent: list[float], sides: tuple[int, ...]
) -> tuple[np.ndarray, list[float]]:
    """A ResNet's strides move its cells up and left, though the last ones see the far edge too."""
    left, right, bottom, top = extent
    starts, ends = np.array([top, left]), np.array([bottom, right])
    repeats = (starts < -0.5) & (ends < np.subtract(sides, 0.5))
    bottom, right = ends + repeats * (ends - starts) / values.shape
    return np.pad(values, [(0, int(x)) for x in repeats], "edge"), [left, right, bottom, top]


def _choose_class(classes: list[Any], target: Any, logits: np.ndarray) -> tuple[Any, int, float]:
    """The class, its output, and the sign with which that speaks for it."""
    is_shared = len(logits) == 1  # by two classes
    if target is None:
        target = classes[int(logits[0] > 0 if is_shared else logits.argmax())]
    if np.ndim(target) or target not in classes:
        raise ValueError(f"target must be one of the classes {classes}; got {target!r}.")
    number = classes.index(target)
    return (target, 0, 2.0 * number - 1) if is_shared else (target, number, 1.0)
