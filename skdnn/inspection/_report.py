"""A table of what each layer does with some data."""

import textwrap
from dataclasses import asdict, dataclass
from typing import Any

from numpy.typing import ArrayLike

from skdnn.inspection._findings import MIN_SAMPLES, Finding, diagnose
from skdnn.inspection._probe import Probe
from skdnn.inspection._statistics import LayerStatistics, measure

# Two lines of heading and a format, for each field of `LayerStatistics`.
_COLUMNS = {
    "name": ("", "layer", ""),
    "shape": ("", "shape", ""),
    "n_parameters": ("", "parameters", ","),
    "gradient_norm": ("gradient", "norm", ".1e"),
    "activation_mean": ("activation", "mean", ".3g"),
    "activation_std": ("", "std", ".3g"),
    "mean_shift": ("mean", "shift", ".3g"),
    "zero_activations": ("zero", "activations", ".0%"),
    "dead_units": ("dead", "units", ".0%"),
    "zero_weights": ("zero", "weights", ".0%"),
}


@dataclass(frozen=True, repr=False)
class LayerReport:
    """What :func:`layer_report` returns. It prints as a table, followed by its findings.

    Attributes
    ----------
    layers : tuple of LayerStatistics
        One for each layer that has weights, from the input to the output.
    findings : tuple of Finding
        The faults seen; empty for a healthy network.
    n_samples : int
        How many samples were measured.
    """

    layers: tuple[LayerStatistics, ...]
    findings: tuple[Finding, ...]
    n_samples: int

    def to_frame(self) -> Any:
        """Convert the table to a DataFrame. This needs pandas.

        Returns
        -------
        frame : pandas.DataFrame
            Indexed by the layers' names, with the other attributes of :class:`LayerStatistics` as
            its columns.
        """
        try:
            import pandas
        except ImportError as error:
            raise ImportError("to_frame needs pandas: pip install pandas") from error
        return pandas.DataFrame(map(asdict, self.layers)).set_index("name")

    def __repr__(self) -> str:
        columns = []
        for field, (upper, lower, style) in _COLUMNS.items():
            cells = [upper, lower, *(_format(getattr(x, field), style) for x in self.layers)]
            align = str.ljust if field == "name" else str.rjust
            columns.append([align(cell, max(map(len, cells))) for cell in cells])
        table = "\n".join("  ".join(row) for row in zip(*columns, strict=True))
        notes = [finding.message for finding in self.findings]
        if self.n_samples < MIN_SAMPLES:
            notes = [f"Looking for faults takes at least {MIN_SAMPLES} samples."]
        return "\n\n".join([table, *(textwrap.fill(x, 100) for x in notes or ["No faults found."])])


def _format(value: Any, style: str) -> str:
    return "x".join(map(str, value)) if isinstance(value, tuple) else format(value, style)


def layer_report(estimator: Any, X: ArrayLike, y: ArrayLike, *, network: int = 0) -> LayerReport:
    """Measure each layer's gradient, activations and weights, and name the faults that they show.

    The estimator is not changed, and the rows go through in batches, so memory stays bounded. A
    few thousand rows are plenty.

    Parameters
    ----------
    estimator : estimator
        A fitted skdnn estimator, a :class:`~sklearn.pipeline.Pipeline` that ends in one, or a
        refitted search over either.
    X : array-like of shape (n_samples, ...)
        Samples like those in `fit`.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Their targets.
    network : int, default=0
        Which of the `n_networks` to look at.

    Returns
    -------
    report : LayerReport
        Print it, read its `layers` and `findings`, or call its `to_frame`.

    See Also
    --------
    LayerReportDisplay : Draws the report.

    Notes
    -----
    Activations are those of prediction. The gradient is that of the estimator's loss, with every
    row weighing the same and with no penalty, dropout, augmentation or random slopes. In the
    gradient, batch normalisation uses each batch's own statistics, as it does in training.

    Given 20 samples or more, a hidden layer is reported for

    - *vanishing gradients* if its gradient norm is under 1/1000 of the largest layer's;
    - *dead units* if more than half of its units are zero for every sample, or 90% under L1 or an
      `alpha` of 0.001 or more, which switch off spare units;
    - *shifted means* if its `mean_shift` is over 10.

    A layer that is wholly dead explains the other two, so then only dead units are reported. The
    embedding and the input gains have rows, but are not judged.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skdnn import DNNClassifier
    >>> from skdnn.inspection import layer_report
    >>> X, y = load_digits(return_X_y=True)
    >>> deep = DNNClassifier.textbook(
    ...     hidden_layer_sizes=(32,) * 10, activation="sigmoid", solver="sgd", scaling="robust",
    ...     max_iter=2, random_state=0,
    ... ).fit(X, y)
    >>> report = layer_report(deep, X, y)
    >>> [finding.kind for finding in report.findings]
    ['vanishing_gradients', 'shifted_means']
    >>> report.layers[0].name, report.layers[0].shape, report.layers[0].n_parameters
    ('dense_0', (32,), 2080)
    """
    probe = Probe(estimator, X, network)
    gradient, n_samples = probe.gradient(y), probe.X.shape[0]
    blocks = [x for x in probe.graph.blocks.values() if any(node.arrays for node in x)]
    layers = tuple(measure(probe, block, gradient) for block in blocks)
    return LayerReport(layers, tuple(diagnose(layers, probe.fitted, n_samples)), n_samples)
