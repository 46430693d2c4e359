"""What the examples share: their options, their data, and how they report over several seeds."""

import argparse
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import zoom
from scipy.stats import t
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

# For `textbook` networks, since the defaults' ingredients hide the effects that are on show.
TRAINING: dict[str, Any] = {"learning_rate_init": 0.003, "batch_size": 32}

Results = Mapping[Any, ArrayLike]  # for each variant, a row of results for each seed


@dataclass(frozen=True)
class Options:
    quick: bool
    save: Path | None

    @classmethod
    def parse(cls, description: str | None) -> "Options":
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--quick", action="store_true", help="only check that it runs")
        parser.add_argument("--save", type=Path, metavar="FILE", help="save the picture")
        return cls(**vars(parser.parse_args()))

    @property
    def seeds(self) -> range:
        return range(2 if self.quick else 5)

    def epochs(self, count: int) -> int:
        return min(count, 2) if self.quick else count

    def show(self, figure: Any) -> None:
        if self.save:
            figure.savefig(self.save, dpi=80)
        else:
            plt.show()


class Split(NamedTuple):
    X_train: np.ndarray
    X_test: np.ndarray
    y_train: np.ndarray
    y_test: np.ndarray

    def fit(self, network: Any) -> Any:
        return network.fit(self.X_train, self.y_train)

    def errors(self, network: Any) -> np.ndarray:
        """Percent wrong, in training and in the test."""
        scores = network.score(self.X_train, self.y_train), network.score(self.X_test, self.y_test)
        return 100 * (1 - np.array(scores))


def digits(seed: int, n_train: int = 1000, *, image_side: int | None = None) -> Split:
    """Pixels from 0 to 1, as rows of 64 or as enlarged images. Each seed has its own split."""
    X, y = load_digits(return_X_y=True)
    X = X.astype(np.float32) / 16
    if image_side:
        X = zoom(X.reshape(-1, 8, 8), (1, image_side / 8, image_side / 8), order=1)
    return Split(*train_test_split(X, y, train_size=n_train, stratify=y, random_state=seed))


def panels(count: int) -> tuple[Any, Any]:
    return plt.subplots(1, count, figsize=(max(6, 3.6 * count), 3.2), layout="constrained")


def summary(values: ArrayLike) -> str:
    return f"{np.mean(np.asarray(values)):,.4g} ± {np.std(np.asarray(values), ddof=1):.2g}"


def compare(ax: Any, title: str, results: Results) -> None:
    """Print each variant's mean and deviation, and draw a bar for it with a dot for each seed."""
    print(title)
    for place, (name, values) in enumerate(results.items()):
        values = np.asarray(values)
        print(f"  {name:<16}{summary(values)}")
        ax.bar(place, values.mean(), alpha=0.6, color=f"C{place}")
        ax.plot(np.full(len(values), place), values, ".", color="0.2")
    ax.set_xticks(range(len(results)), list(results))
    ax.set_title(title, fontsize="medium")


def curves(ax: Any, x: ArrayLike, results: Results, **style: Any) -> None:
    """Draw each variant's mean, with a band from the lowest seed to the highest."""
    for name, rows in results.items():
        rows = np.asarray(rows)
        (line,) = ax.plot(x, rows.mean(axis=0), label=name, **style)
        band = rows.min(axis=0), rows.max(axis=0)
        ax.fill_between(x, *band, color=line.get_color(), alpha=0.2, linewidth=0)
    ax.legend(fontsize="small")


def judge(claim: str, *, lower: ArrayLike, higher: ArrayLike) -> None:
    """Print whether `lower` is below `higher`, by a two-sided paired t-test at the 5% level."""
    gaps = np.subtract(higher, lower)
    margin = t.ppf(0.975, len(gaps) - 1) * gaps.std(ddof=1) / np.sqrt(len(gaps))
    if abs(gaps.mean()) <= margin:
        verdict = "NOT SHOWN: the difference is within the noise"
    else:
        verdict = "holds" if gaps.mean() > 0 else "DOES NOT HOLD: the reverse is true"
    print(f"{claim}: {verdict}.")
