"""Draws the loss and the validation score, epoch by epoch."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skdnn.inspection._drawing import literally, one_axes
from skdnn.inspection._probe import find_network


class TrainingCurveDisplay:
    """The training loss and any validation score, epoch by epoch.

    Create one with :meth:`from_estimator`. Several can share an Axes, to compare fits. With
    several networks, each curve is their mean.

    Parameters
    ----------
    loss_curve : array-like of shape (n_epochs,)
        The training loss of each epoch.
    validation_scores : array-like of shape (n_epochs,), default=None
        Higher is better. NaN marks an epoch that was not scored.
    score_name : str, default="score"
        What the scores measure. Scores named ``"loss"`` are negative losses: they are drawn as
        losses beside the training loss, and any others against a second vertical axis.
    name : str, default=None
        The fit's name in the legend.

    Attributes
    ----------
    line_ : matplotlib Line2D
        The training loss.
    validation_line_ : matplotlib Line2D or None
        The validation curve, dashed, with a dot on its best epoch.
    ax_ : matplotlib Axes
        The axes of the loss.
    figure_ : matplotlib Figure
        The figure that holds them.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdnn import DNNClassifier
    >>> from skdnn.inspection import TrainingCurveDisplay
    >>> X, y = load_iris(return_X_y=True)
    >>> network = DNNClassifier(16, max_iter=5, tol=None, early_stopping=False).fit(X, y)
    >>> display = TrainingCurveDisplay.from_estimator(network)
    >>> display.line_.get_xdata().tolist()
    [1, 2, 3, 4, 5]
    """

    def __init__(
        self,
        *,
        loss_curve: ArrayLike,
        validation_scores: ArrayLike | None = None,
        score_name: str = "score",
        name: str | None = None,
    ) -> None:
        self.loss_curve = loss_curve
        self.validation_scores = validation_scores
        self.score_name = score_name
        self.name = name

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, name: str | None = None, ax: Any = None, **kwargs: Any
    ) -> "TrainingCurveDisplay":
        """Draw the curves that an estimator recorded while it trained.

        Beside a validation loss, the training loss is drawn without its penalty.

        Parameters
        ----------
        estimator : estimator
            A fitted skdnn estimator, a pipeline that ends in one, or a refitted search. If only
            some of its calls to `fit` had validation rows, their scores are drawn over the last
            epochs when the last call had some, and otherwise over the first.
        name : str, default=None
            The fit's name in the legend.
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        **kwargs : dict
            Passed to matplotlib's `plot`.

        Returns
        -------
        display : TrainingCurveDisplay
            The curves and their artists.
        """
        network, _ = find_network(estimator)
        losses, scores = np.array(network.loss_curve_), None
        if network.validation_scores_:
            unscored = len(losses) - len(network.validation_scores_)
            padding = (0, unscored) if network.best_validation_score_ is None else (unscored, 0)
            scores = np.pad(network.validation_scores_, padding, constant_values=np.nan)
        scoring = network.resolved_params_.get("scoring", "loss")
        score_name = scoring if isinstance(scoring, str) else "score"
        if scores is not None and score_name == "loss":  # with its penalty, it would hide a gap
            losses = np.where(
                np.isnan(network.plain_loss_curve_), losses, network.plain_loss_curve_
            )
        display = cls(loss_curve=losses, validation_scores=scores, score_name=score_name, name=name)
        return display.plot(ax, **kwargs)

    def plot(
        self, ax: Any = None, *, name: str | None = None, **kwargs: Any
    ) -> "TrainingCurveDisplay":
        """Draw the curves.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        name : str, default=None
            Replaces the display's name in the legend.
        **kwargs : dict
            Passed to matplotlib's `plot`.

        Returns
        -------
        display : TrainingCurveDisplay
            This display.
        """
        self.ax_ = ax = one_axes(type(self), ax)
        self.figure_, self.validation_line_ = ax.figure, None
        name = literally(name or self.name or "")
        losses = np.asarray(self.loss_curve)
        style = {"label": name or "training", "marker": "o" if len(losses) == 1 else ""} | kwargs
        (self.line_,) = ax.plot(np.arange(1, len(losses) + 1), losses, **style)
        ax.set(xlabel="Epoch", ylabel="Loss")
        if ax.get_xscale() == "linear":
            ax.locator_params(axis="x", integer=True)

        twin_label = f"scores beside {id(ax)}"  # a later curve finds the second axis by this
        twins = [other for other in ax.figure.axes if other.get_label() == twin_label]
        if self.validation_scores is not None:
            scores, score_ax = np.asarray(self.validation_scores, dtype=float), ax
            if self.score_name != "loss":
                twins = twins or [ax.twinx()]
                score_ax = twins[0]
                score_ax.set(label=twin_label, ylabel=f"Validation {literally(self.score_name)}")
            (self.validation_line_,) = score_ax.plot(
                np.arange(1, len(scores) + 1),
                -scores if score_ax is ax else scores,
                "o--",
                color=self.line_.get_color(),
                linewidth=self.line_.get_linewidth(),
                alpha=self.line_.get_alpha(),
                markevery=[len(scores) - 1 - int(np.nanargmax(scores[::-1]))],
                label=f"{name}, validation" if name else "validation",
            )
        lines = [line for x in (ax, *twins) for line in x.get_legend_handles_labels()[0]]
        ax.legend(handles=lines, loc="center right" if twins else "best")
        return self
