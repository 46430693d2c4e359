"""Draws what one convolution, and the steps after it, make of one sample."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skdnn._graph.nodes import Activation, BatchNorm, Convolution, Maxout, Node, Pooling
from skdnn.inspection._drawing import centred_colours, draw_sample, grid_of_axes
from skdnn.inspection._probe import Probe, check_index

DEFAULT_CHANNELS = 8
_STEPS: dict[type[Node], str] = {
    Convolution: "convolution",
    BatchNorm: "batch_norm",
    Activation: "activation",
    Maxout: "activation",
}


class FeatureMapDisplay:
    """One sample's feature maps, before and after the activation and the pooling.

    Each row is a step and each column a channel, with the sample on the left. In images zero is
    white, positive red and negative blue; signals are lines. Create one with
    :meth:`from_estimator`.

    Parameters
    ----------
    sample : ndarray of shape (height, width, n_channels) or (width, n_channels)
        The image or signal.
    maps : dict of ndarray
        Each step's maps, channels last: ``"convolution"``, and whichever of ``"batch_norm"``,
        ``"activation"`` and ``"pooling"`` follow it. With
        maxout, a column shows the first of its channel's pieces until the activation.

    Attributes
    ----------
    axes_ : ndarray of shape (n_steps, 1 + n_channels_drawn)
        The panels.
    figure_ : matplotlib Figure
        The figure that holds them.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skdnn import CNNClassifier
    >>> from skdnn.inspection import FeatureMapDisplay
    >>> digits = load_digits()
    >>> network = CNNClassifier.textbook(filters=4, max_iter=1)
    >>> network = network.fit(digits.images, digits.target)
    >>> display = FeatureMapDisplay.from_estimator(network, digits.images, sample_index=3)
    >>> {step: maps.shape for step, maps in display.maps.items()}
    {'convolution': (8, 8, 4), 'activation': (8, 8, 4), 'pooling': (4, 4, 4)}
    """

    def __init__(self, *, sample: np.ndarray, maps: Mapping[str, np.ndarray]) -> None:
        self.sample = sample
        self.maps = maps

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike,
        *,
        sample_index: int = 0,
        network: int = 0,
        layer: int = 0,
        channels: Sequence[int] | None = None,
        ax: Any = None,
        **kwargs: Any,
    ) -> "FeatureMapDisplay":
        """Compute one sample's feature maps and draw them.

        Parameters
        ----------
        estimator : estimator
            A fitted CNN, a pipeline that ends in one, or a refitted search.
        X : array-like of shape (n_samples, ...)
            Samples like those in `fit`.
        sample_index : int, default=0
            Which of them to draw.
        network : int, default=0
            Which of the `n_networks` to look at.
        layer : int, default=0
            Which convolution, by its place in that network's `coefs_`; -1 is the last convolution.
        channels : sequence of int, default=None
            Which channels to draw. By default, the first eight.
        ax : matplotlib Axes or array-like of shape (n_steps, 1 + n_channels_drawn), default=None
            One Axes is divided into the panels. By default they are in a new figure.
        **kwargs : dict
            Passed to matplotlib's `imshow` for images, or `plot` for signals.

        Returns
        -------
        display : FeatureMapDisplay
            The maps of all the channels, and the panels.
        """
        probe = Probe(estimator, X, network)
        probe.require_convolutions(cls.__name__)
        row = check_index("sample_index", sample_index, len(probe.X), "samples in X")
        blocks = [x for x in probe.graph.blocks.values() if isinstance(x[0], Convolution)]
        block = blocks[check_index("layer", layer, len(blocks), "convolutions")]
        steps = {_STEPS[type(node)]: node for node in block}
        followers = probe.graph.chain_from(block[-1])
        if isinstance(pooling := next(followers, None), Pooling):
            steps["pooling"] = pooling
            if len(block) == 1:  # it pools first, as the default networks do
                rest = takewhile(
                    lambda x: isinstance(x, BatchNorm | Activation | Maxout), followers
                )
                steps |= {_STEPS[type(node)]: node for node in rest}
        maps = {step: probe.maps(row, node.name) for step, node in steps.items()}
        display = cls(sample=probe.sample(row), maps=maps)
        return display.plot(ax, channels=channels, **kwargs)

    def plot(
        self, ax: Any = None, *, channels: Sequence[int] | None = None, **kwargs: Any
    ) -> "FeatureMapDisplay":
        """Draw the maps.

        Parameters
        ----------
        ax : matplotlib Axes or array-like of shape (n_steps, 1 + n_channels_drawn), default=None
            One Axes is divided into the panels. By default they are in a new figure.
        channels : sequence of int, default=None
            Which channels to draw. By default, the first eight.
        **kwargs : dict
            Passed to matplotlib's `imshow` for images, or `plot` for signals.

        Returns
        -------
        display : FeatureMapDisplay
            This display.
        """
        n_channels = min(maps.shape[-1] for maps in self.maps.values())
        if channels is None:
            channels = range(min(n_channels, DEFAULT_CHANNELS))
        if np.ndim(channels) != 1 or not len(channels):
            raise ValueError(f"channels must list one channel or more; got {channels!r}.")
        chosen = [check_index("Each of channels", x, n_channels, "channels") for x in channels]
        is_signal = self.sample.ndim == 2
        shape, inches = (len(self.maps), 1 + len(chosen)), (1.6 if is_signal else 1.0, 1.0)
        self.axes_ = grid_of_axes(type(self), ax, shape, inches)
        self.figure_ = self.axes_[0, 0].figure

        for panel in self.axes_.flat:
            panel.set(xticks=[], yticks=[])
        for panel in self.axes_[1:, 0]:
            panel.set_axis_off()
        draw_sample(self.axes_[0, 0], self.sample)
        for panel, title in zip(self.axes_[0], ["sample", *chosen], strict=True):
            panel.set_title(str(title), fontsize="medium", parse_math=False)
        for panels, (step, maps) in zip(self.axes_[:, 1:], self.maps.items(), strict=True):
            shown = maps[..., :: maps.shape[-1] // n_channels][..., chosen]
            colours = centred_colours(shown)
            panels[0].set_ylabel(step.replace("_", " "), parse_math=False)
            for panel, values in zip(panels, np.moveaxis(shown, -1, 0), strict=True):
                if is_signal:
                    panel.plot(values, **kwargs)
                    panel.axhline(0, color="0.8", linewidth=0.8, zorder=0)
                    panel.set_ylim(1.05 * colours["vmin"], 1.05 * colours["vmax"])
                else:
                    panel.imshow(values, **colours | kwargs)
        return self
