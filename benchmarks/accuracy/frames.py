"""Tables as people hold them, with text, gaps and dates: Parquet files, and a generated one."""

import io
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy.datasets import TABLE_TASKS, Split, hold_out

MANY_VALUES = 100_000
GENERATED_ROWS = 200_000  # for training; a quarter as many again are test rows


@dataclass(frozen=True)
class Frame:
    name: str
    task: str  # one of TABLE_TASKS, or "intervals"
    path: Path | None  # None for the generated table
    rows: int | None = None  # fit on at most this many
    added: str | None = None  # a column of noise: "many-values" or "identifiers"
    through_csv: bool = False  # written by pandas and read back, with no options

    def split(self, validate: bool = False, seed: int = 0) -> Split:
        """The seed chooses the held-out quarter and the subsample. Subsamples are nested."""
        X, y, X_test, y_test = _read(self.path, self.through_csv)
        rng = np.random.default_rng(seed)
        if validate:
            held_out, kept = hold_out(len(X), seed)
            X, y, X_test, y_test = X.iloc[kept], y[kept], X.iloc[held_out], y[held_out]
        if self.rows:
            kept = rng.permutation(len(X))[: self.rows]
            X, y = X.iloc[kept], y[kept]
        if self.added:
            noise = _noise(self.added, len(X), len(X_test), rng)
            X, X_test = X.assign(added=noise[: len(X)]), X_test.assign(added=noise[len(X) :])
        return X.reset_index(drop=True), y, X_test.reset_index(drop=True), y_test


def find(folder: Path, subfolder: str = "raw") -> list[Frame]:
    """The tables in a subfolder of the data. Float targets mean regression."""
    found = []
    for path in sorted(folder.glob(f"{subfolder}/*.parquet")):
        table = pd.read_parquet(path)
        if missing := [name for name in ("target", "test") if name not in table]:
            raise SystemExit(f"{path} lacks {', '.join(missing)}")
        found.append(Frame(path.stem, TABLE_TASKS[table["target"].dtype.kind == "f"], path))
    return found


def mixed(rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Twenty columns and two classes: 12 numbers, 6 of text, a flag and a date, with some gaps."""
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(12, rows))
    X = pd.DataFrame({f"number_{i}": column for i, column in enumerate(numbers)})
    logits = numbers[0] * numbers[1] + np.sin(2 * numbers[2]) + numbers[3]
    for levels in (2, 3, 5, 12, 50, 300):
        codes = rng.integers(levels, size=rows)
        X[f"text_{levels}"] = [f"level {code}" for code in codes]
        logits += rng.normal(scale=0.5, size=levels)[codes]
    X["flag"] = rng.random(rows) < 0.3
    X["date"] = pd.to_datetime(rng.integers(18_000, 20_000, size=rows), unit="D")
    for name in ("number_3", "number_4", "text_12"):
        X[name] = X[name].mask(rng.random(rows) < 0.1)
    return X, (logits > rng.logistic(size=rows)).astype(int)


@lru_cache(maxsize=1)
def _read(path: Path | None, through_csv: bool) -> Split:
    if path is None:
        X, y = mixed(GENERATED_ROWS * 5 // 4)
        test = np.arange(len(X)) >= GENERATED_ROWS
    else:
        X = pd.read_parquet(path)
        y, test = X.pop("target").to_numpy(), X.pop("test").to_numpy(bool)
    if through_csv:
        X = pd.read_csv(io.StringIO(X.to_csv(index=False)))
    return X[~test], y[~test], X[test], y[test]


def _noise(kind: str, n_train: int, n_test: int, rng: np.random.Generator) -> list[str]:
    if kind == "identifiers":
        codes = rng.permutation(n_train + n_test)
    else:
        codes = rng.integers(MANY_VALUES, size=n_train + n_test)
        if n_train >= MANY_VALUES:  # there is room for every value to occur
            codes[rng.permutation(n_train)[:MANY_VALUES]] = np.arange(MANY_VALUES)
    return [f"k{code:07}" for code in codes]
