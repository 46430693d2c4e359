"""Draws the columns' contributions to one row's output, or to those of all the rows."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skdnn._rules import NONE, integer
from skdnn.inspection._contributions import (
    check_table,
    contributions,
    find_table_network,
    name_outputs,
)
from skdnn.inspection._drawing import one_axes, pyplot
from skdnn.inspection._labels import columns_of, describe, one_line, rank
from skdnn.inspection._mixing import take_rows
from skdnn.inspection._probe import check_index

RAISES, LOWERS, NEUTRAL = "#d6404e", "#3274c8", "0.6"
MAX_FEATURES = NONE | integer(1)
N_BINS = 60  # across the plot, within each of which dots are stacked


class ContributionDisplay:
    """The columns' contributions to one row's output, or to those of all the rows.

    One row is a waterfall from the base value up to its output, labelled with its own values. All
    rows are a dot each, coloured by the rank of a number or a date, and grey for anything else.
    The columns that matter most are at the top. Create one with :meth:`from_estimator`, or draw a
    result of :func:`contributions` with :meth:`plot`.

    Parameters
    ----------
    result : Bunch
        What :func:`contributions` returned.

    Attributes
    ----------
    bars_ : matplotlib BarContainer or None
        One row's bars, from the top down.
    scatter_ : matplotlib PathCollection or None
        The dots of all the rows.
    ax_ : matplotlib Axes
        The axes that hold them.
    figure_ : matplotlib Figure
        The figure that holds those.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdnn import DNNClassifier
    >>> from skdnn.inspection import ContributionDisplay
    >>> X, y = load_iris(return_X_y=True)
    >>> network = DNNClassifier(16, n_networks=1, random_state=0).fit(X, y)
    >>> display = ContributionDisplay.from_estimator(network, X, X, sample_index=70, target=2)
    >>> len(display.bars_)
    4
    """

    def __init__(self, result: Bunch) -> None:
        self.result = result

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        background: Any,
        *,
        sample_index: int | None = None,
        target: Any = None,
        max_features: int | None = 12,
        random_state: Any = None,
        ax: Any = None,
        **kwargs: Any,
    ) -> "ContributionDisplay":
        """Compute contributions and draw them.

        Parameters
        ----------
        estimator : estimator
            A fitted DNN, a pipeline that ends in one, or a refitted search.
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows to explain.
        background : array-like or sparse matrix of shape (n_background, n_features)
            The rows to compare them with, such as the training rows.
        sample_index : int, default=None
            The position of the one row to compute and draw. By default, all of them.
        target : object, default=None
            The output to draw, as in :meth:`plot`.
        max_features : int or None, default=12
            How many columns to show. The others are added up in a last line.
        random_state : int, RandomState or None, default=None
            Seeds the sampling.
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        **kwargs : dict
            Passed to matplotlib's `barh` for one row, or to its `scatter`.

        Returns
        -------
        display : ContributionDisplay
            The contributions and their artists.
        """
        pyplot(cls)  # these checks come before the long computation
        (_, names), X = name_outputs(find_table_network(estimator)), check_table(X, "X")
        MAX_FEATURES.check("max_features", max_features)
        if sample_index is not None:
            row = check_index("sample_index", sample_index, X.shape[0], "rows in X")
            X = take_rows(X, np.array([row]))
        if target is not None:
            _find_output(names.tolist(), target)
        display = cls(contributions(estimator, X, background, random_state=random_state))
        return display.plot(ax, target=target, max_features=max_features, **kwargs)

    def plot(
        self,
        ax: Any = None,
        *,
        sample_index: int | None = None,
        target: Any = None,
        max_features: int | None = 12,
        **kwargs: Any,
    ) -> "ContributionDisplay":
        """Draw the contributions.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, in a new figure.
        sample_index : int, default=None
            The position of the one row to draw. By default, all of them.
        target : object, default=None
            One of the result's `output_names`: a class, a quantile level or an output's number.
            By default it is the likeliest class, the middle level or the first output.
        max_features : int or None, default=12
            How many columns to show. The others are added up in a last line.
        **kwargs : dict
            Passed to matplotlib's `barh` for one row, or to its `scatter`.

        Returns
        -------
        display : ContributionDisplay
            This display.
        """
        result, names = self.result, self.result["output_names"].tolist()
        max_features = MAX_FEATURES.check("max_features", max_features)
        values, bases = np.atleast_3d(result["values"]), np.atleast_1d(result["base_value"])
        row = 0 if len(values) == 1 else None
        if sample_index is not None:
            row = check_index("sample_index", sample_index, len(values), "rows")
            values = values[[row]]
        if target is not None:
            output = _find_output(names, target)
        elif result["output_kind"] == "class":
            output = int((bases + values.sum(axis=1)).mean(axis=0).argmax())
        else:
            output = len(names) // 2 if result["output_kind"] == "quantile" else 0
        values = values[..., output]

        order = np.argsort(-abs(values).mean(axis=0), kind="stable")
        shown, rest = np.split(order, [max_features or len(order)])
        lines = values[:, shown]
        labels = [one_line(name) for name in result["feature_names"][shown]]
        columns = columns_of(result["data"], shown)
        if row is not None:
            labels = [
                f"{name} = {describe(x, row)}" for name, x in zip(labels, columns, strict=True)
            ]
        if len(rest):
            lines = np.c_[lines, values[:, rest].sum(axis=1)]
            labels.append(f"{len(rest):,} other column{'s' * (len(rest) > 1)}")

        is_new = ax is None
        self.ax_ = ax = one_axes(type(self), ax)
        self.figure_, self.bars_, self.scatter_ = ax.figure, None, None
        if is_new:
            ax.figure.set_size_inches(8, 1.4 + 0.35 * max(len(labels), 4))
        quantity = _name_output(result["output_kind"], names, output)
        if row is None:
            ranks = np.full(lines.shape, np.nan)
            ranks[:, : len(shown)] = np.transpose([rank(column) for column in columns])
            self.scatter_ = _draw_dots(ax, lines, ranks, kwargs)
            ax.set_xlabel(f"Contribution to the {quantity}")
        else:
            self.bars_ = _draw_waterfall(ax, lines[0], bases[output], kwargs)
            ax.set_xlabel(quantity[0].upper() + quantity[1:])
        ax.set_yticks(range(len(labels)), labels, parse_math=True)  # it removes the escapes
        ax.set_ylim(len(labels) - 0.4, -0.6)
        return self


def _find_output(names: list[Any], target: Any) -> int:
    if np.ndim(target) or target not in names:
        raise ValueError(f"target must be one of the outputs {names}; got {target!r}.")
    return names.index(target)


def _name_output(kind: str, names: list[Any], output: int) -> str:
    name = one_line(names[output])
    if kind == "class":
        return f"{'logit' if len(names) > 1 else 'log-odds'} of class {name}"
    if kind == "quantile":
        return f"predicted {name} quantile"
    return f"prediction of output {name}" if len(names) > 1 else "prediction"


def _draw_waterfall(ax: Any, values: np.ndarray, base: float, style: dict[str, Any]) -> Any:
    ends = base + np.cumsum(values[::-1])[::-1]
    colours = {} if "facecolor" in style else {"color": np.where(values > 0, RAISES, LOWERS)}
    bars = ax.barh(range(len(values)), values, left=ends - values, **colours | style)
    for place, (value, end) in enumerate(zip(values, ends, strict=True)):
        ax.annotate(
            _number(value, abs(values).max(), "+") if value else "0",
            (max(end, end - value), place),
            (3, 0),
            textcoords="offset points",
            va="center",
            fontsize="small",
            bbox={"facecolor": ax.get_facecolor(), "linewidth": 0, "pad": 1},  # hides the base line
        )
    ax.axvline(base, color=NEUTRAL, linestyle=":", zorder=0)
    ax.vlines(
        ends[1:],
        np.arange(len(ends) - 1),
        np.arange(1, len(ends)),
        NEUTRAL,
        linewidth=0.8,
        zorder=0,
    )
    low, high = min(base, ends.min()), max(base, ends.max())
    if high > low:  # with room for the numbers
        ax.set_xlim(low - 0.04 * (high - low), high + 0.2 * (high - low))
    start, end = (_number(x, abs(values).max()) for x in (base, ends[0]))
    ax.set_title(f"From a base value of {start} to {end}", fontsize="medium")
    return bars


def _number(value: float, largest: float, sign: str = "") -> str:
    """With the decimals that give the largest contribution three digits."""
    decimals = max(0, 2 - int(np.floor(np.log10(largest or 1))))
    text = f"{value:{sign}.3g}" if decimals > 6 else f"{value:{sign},.{decimals}f}"
    return text.replace("-", "−")


def _draw_dots(ax: Any, values: np.ndarray, ranks: np.ndarray, style: dict[str, Any]) -> Any:
    bins = ((values - values.min()) / (np.ptp(values) or 1) * N_BINS).astype(int)
    heights = np.transpose([place + _stack(own) for place, own in enumerate(bins.T)])
    ax.axvline(0, color=NEUTRAL, linewidth=0.8, zorder=0)
    if "color" in style or "c" in style:
        return ax.scatter(values.ravel(), heights.ravel(), **{"s": 12} | style)
    plt = pyplot(ContributionDisplay)
    # Grey means unranked, so the scale must not pass through it.
    scale = plt.get_cmap(style.get("cmap", "plasma")).with_extremes(bad=NEUTRAL)
    usual = {"s": 12, "linewidths": 0, "vmin": 0, "vmax": 1, "plotnonfinite": True}
    dots = ax.scatter(
        values.ravel(), heights.ravel(), c=ranks.ravel(), **usual | style | {"cmap": scale}
    )
    if not np.isnan(ranks).all():
        bar = ax.figure.colorbar(dots, ax=ax, aspect=40)
        bar.set_ticks([0, 1], labels=["low", "high"])
        bar.set_label("Value in the column", labelpad=-15)
    return dots


def _stack(bins: np.ndarray) -> np.ndarray:
    """Offsets that put the dots of a bin above and below their line in turn."""
    order = np.argsort(bins, kind="stable")
    places = np.empty(len(bins))
    places[order] = np.arange(len(bins)) - np.searchsorted(bins[order], bins[order])
    offsets = np.ceil(places / 2) * (-1) ** places
    return 0.38 * offsets / max(4, abs(offsets).max())
