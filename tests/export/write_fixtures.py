"""Writes the saved models of the present format version, which later releases must go on loading.

Run `python -m tests.export.write_fixtures` once for each new version, with the oldest NumPy that
skdnn declares: NumPy 1.24 cannot read the pickles of NumPy 2.
"""

import pickle
from pathlib import Path

import numpy as np
from sklearn.base import clone

from skdnn._estimators.saving import FORMAT_VERSION
from tests.export.networks import CASES, outputs


def main():
    if not np.__version__.startswith("1."):
        raise SystemExit("Run this with the oldest NumPy that skdnn declares.")
    folder = Path(__file__).with_name(f"version_{FORMAT_VERSION}")
    folder.mkdir()  # a version's fixtures are never rewritten
    for name, (estimator, X, y) in CASES.items():
        estimator = clone(estimator).fit(X, y)
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(estimator, protocol=4))
        expected = {"predictions": estimator.predict(X), "outputs": outputs(estimator, X)}
        # Only training that draws no random numbers is promised to stay the same.
        if not estimator.shuffle:
            expected["outputs_an_epoch_later"] = outputs(estimator.partial_fit(X, y), X)
        np.savez_compressed(folder / f"{name}.npz", X=X, y=y, **expected)


if __name__ == "__main__":
    main()
