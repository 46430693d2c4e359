"""What the displays share. Only this file imports matplotlib, and only when asked to draw."""

from typing import Any

import numpy as np


def pyplot(display: type) -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError(f"{display.__name__} needs matplotlib: pip install matplotlib") from error
    return pyplot


def literally(text: Any) -> str:
    """Matplotlib would set whatever lies between two dollar signs as a formula."""
    return str(text).replace("$", r"\$")


def one_axes(display: type, ax: Any) -> Any:
    return pyplot(display).subplots(layout="constrained")[1] if ax is None else ax


def grid_of_axes(
    display: type, ax: Any, shape: tuple[int, int], panel_inches: tuple[float, float]
) -> np.ndarray:
    """A new figure's axes, a grid in the place of one given Axes, or the given ones."""
    plt, (n_rows, n_columns) = pyplot(display), shape
    if ax is None:
        size = 0.4 + panel_inches[0] * n_columns, 0.4 + panel_inches[1] * n_rows
        return plt.subplots(*shape, figsize=size, squeeze=False, layout="constrained")[1]
    if isinstance(ax, plt.Axes) and shape != (1, 1):
        ax.set_axis_off()
        return ax.get_subplotspec().subgridspec(*shape).subplots(squeeze=False)
    axes = np.asarray(ax, dtype=object)
    if axes.size != n_rows * n_columns:
        raise ValueError(f"ax must be one Axes, or {n_rows} by {n_columns}; got {axes.size}.")
    return axes.reshape(shape)


def draw_sample(ax: Any, sample: np.ndarray, *, colour: bool = True) -> None:
    """A signal's channels as lines, or an image; only three channels can be in colour."""
    if sample.ndim == 2:
        ax.plot(sample, color="0.2", linewidth=1)
        ax.margins(x=0)
    elif colour and sample.shape[-1] == 3:
        ax.imshow((sample - sample.min()) / (np.ptp(sample) or 1))
    else:
        ax.imshow(sample.mean(axis=-1), cmap="gray")


def centred_colours(values: np.ndarray) -> dict[str, Any]:
    """Arguments of `imshow` that make zero white, positive red and negative blue."""
    limit = float(np.abs(values).max()) or 1.0
    return {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}
