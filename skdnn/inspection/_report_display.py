"""Draws a layer report."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skdnn.inspection._drawing import grid_of_axes, literally
from skdnn.inspection._report import LayerReport, layer_report

_PANELS = {
    "gradient_norm": "Gradient norm",
    "activation_mean": "Activation mean ± deviation",
    "zero_activations": "Zero activations",
    "dead_units": "Dead units",
    "zero_weights": "Zero weights",
}


class LayerReportDisplay:
    """A layer report in five panels, with a ring around each value that a finding names.

    The panels show gradient norms, activations, and the shares of zero activations, dead units and
    zero weights. Create one with :meth:`from_estimator`. To compare networks of the same depth,
    pass one display's `axes_` as the next one's `ax`.

    Parameters
    ----------
    report : LayerReport
        From :func:`layer_report`.
    name : str, default=None
        The network's name in the legend.

    Attributes
    ----------
    lines_ : dict of matplotlib Line2D
        Each panel's line, by the attribute of :class:`LayerStatistics` that it shows.
    axes_ : ndarray of shape (5,)
        The panels.
    figure_ : matplotlib Figure
        The figure that holds them.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdnn import DNNClassifier
    >>> from skdnn.inspection import LayerReportDisplay
    >>> X, y = load_iris(return_X_y=True)
    >>> network = DNNClassifier.textbook(hidden_layer_sizes=(16, 16), max_iter=5).fit(X, y)
    >>> display = LayerReportDisplay.from_estimator(network, X, y)
    >>> [layer.name for layer in display.report.layers]
    ['dense_0', 'dense_1', 'output']
    """

    def __init__(self, report: LayerReport, *, name: str | None = None) -> None:
        self.report = report
        self.name = name

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike,
        y: ArrayLike,
        *,
        network: int = 0,
        name: str | None = None,
        ax: Any = None,
        **kwargs: Any,
    ) -> "LayerReportDisplay":
        """Compute a layer report and draw it.

        Parameters
        ----------
        estimator : estimator
            A fitted skdnn estimator, a pipeline that ends in one, or a refitted search.
        X : array-like of shape (n_samples, ...)
            Samples like those in `fit`.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            Their targets.
        network : int, default=0
            Which of the `n_networks` to look at.
        name : str, default=None
            The network's name in the legend.
        ax : matplotlib Axes or array-like of five, default=None
            One Axes is divided into the panels. By default they are in a new figure.
        **kwargs : dict
            Passed to matplotlib's `plot`.

        Returns
        -------
        display : LayerReportDisplay
            The report and its artists.
        """
        return cls(layer_report(estimator, X, y, network=network), name=name).plot(ax, **kwargs)

    def plot(
        self, ax: Any = None, *, name: str | None = None, **kwargs: Any
    ) -> "LayerReportDisplay":
        """Draw the report.

        Parameters
        ----------
        ax : matplotlib Axes or array-like of five, default=None
            One Axes is divided into the panels. By default they are in a new figure.
        name : str, default=None
            Replaces the display's name in the legend.
        **kwargs : dict
            Passed to matplotlib's `plot`.

        Returns
        -------
        display : LayerReportDisplay
            This display.
        """
        self.axes_ = grid_of_axes(type(self), ax, (1, len(_PANELS)), (2.4, 3.0))[0]
        self.figure_, self.lines_ = self.axes_[0].figure, {}
        layers, name = self.report.layers, name or self.name
        name = name and literally(name)
        names, places = [layer.name for layer in layers], np.arange(len(layers))
        flagged = {finding.kind: finding.layers for finding in self.report.findings}
        rings = {
            "gradient_norm": flagged.get("vanishing_gradients", ()),
            "activation_mean": flagged.get("shifted_means", ()),
            "dead_units": flagged.get("dead_units", ()),
        }
        for panel, (field, title) in zip(self.axes_, _PANELS.items(), strict=True):
            values = np.array([getattr(layer, field) for layer in layers])
            (line,) = panel.plot(places, values, **{"marker": ".", "label": name} | kwargs)
            self.lines_[field] = line
            if ringed := [names.index(layer) for layer in rings.get(field, ())]:
                panel.scatter(ringed, values[ringed], s=70, facecolors="none", edgecolors="red")
            panel.set_title(title, fontsize="medium")
            panel.set_xticks(places, names, rotation=90)
            if field == "activation_mean":
                spread = np.array([layer.activation_std for layer in layers])
                band = values - spread, values + spread
                panel.fill_between(places, *band, color=line.get_color(), alpha=0.2, linewidth=0)
            elif field != "gradient_norm":
                panel.set_ylim(-0.05, 1.05)
                panel.yaxis.set_major_formatter("{x:.0%}")
            elif values.any():
                panel.set_yscale("log")
        if name:
            self.axes_[-1].legend()
        return self
