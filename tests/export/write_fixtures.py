"""Writes the saved models of the present format version, which later releases must go on loading.

Run `python -m tests.export.write_fixtures` for each new version, with the oldest NumPy that skdnn
declares: NumPy 1.24 cannot read the pickles of NumPy 2. It adds what is missing, and never rewrites
a file.
"""

import json
import pickle
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED

import numpy as np
import pytest
from sklearn.base import clone, is_classifier

from skdnn._io.saving import FORMAT_VERSION
from skdnn.inspection import layer_report
from tests.export.fixture_cases import FIXTURES, UNFITTED
from tests.export.networks import outputs
from tests.export.records import can_stream, plain, read_model, samples_of
from tests.images.resnet import write_resnet


def train(estimator, data, stream):
    X, y, weights = samples_of(data), data["y"], data.get("sample_weight")
    if name := estimator.pretrained:
        with TemporaryDirectory() as folder:
            estimator.set_params(pretrained=write_resnet(Path(folder))).fit(X, y, weights)
        return estimator.set_params(pretrained=name)
    if not stream:
        return estimator.fit(X, y, weights)
    classes = {"classes": np.unique(y)} if is_classifier(estimator) else {}
    for rows in np.array_split(np.arange(len(y)), 2):
        estimator.partial_fit(X[rows], y[rows], sample_weight=weights[rows], **classes)
    return estimator


def write_model(path, estimator, data):
    if path.suffix == ".skops":
        pytest.importorskip("skops.io").dump(estimator, path, compression=ZIP_DEFLATED)
    else:
        path.write_bytes(pickle.dumps(estimator, protocol=4))
    X, y, weights = samples_of(data), data["y"], data.get("sample_weight")
    expected = {"predictions": estimator.predict(X), "outputs": outputs(estimator, X)}
    # Only training that draws no random numbers is promised to stay the same.
    if not estimator.shuffle and can_stream(estimator):
        estimator.partial_fit(X, y, sample_weight=weights)
        expected["outputs_an_epoch_later"] = outputs(estimator, X)
    np.savez_compressed(path.with_suffix(".npz"), **data, **expected)


def write_details(path, estimator, data):
    X, y = samples_of(data), data["y"]
    names = [name for name in dir(estimator) if name.endswith("_") and not name.startswith("_")]
    attributes = {name: getattr(estimator, name) for name in names if hasattr(estimator, name)}
    arrays = {"features": estimator.transform(X)}
    if "feature_importances_" in attributes:  # computed on demand, so equal only up to rounding
        arrays["feature_importances"] = attributes.pop("feature_importances_")
    description = {
        "parameters": estimator.get_params(),
        "attributes": attributes,
        "layer_names": [layer.name for layer in layer_report(estimator, X, y).layers],
    }
    arrays["description"] = json.dumps(plain(description)).encode()
    if not estimator.shuffle:
        estimator.set_params(warm_start=True, max_iter=2).fit(X, y, data.get("sample_weight"))
        arrays["outputs_after_a_warm_start"] = outputs(estimator, X)
    np.savez_compressed(path, **arrays)


def main():
    if not np.__version__.startswith("1."):
        raise SystemExit("Run this with the oldest NumPy that skdnn declares.")
    folder = Path(__file__).with_name(f"version_{FORMAT_VERSION}")
    folder.mkdir(exist_ok=True)
    for name, (estimator, data, stream, suffix) in FIXTURES.items():
        model, details = folder / f"{name}{suffix}", folder / f"{name}.details.npz"
        if not model.exists():
            write_model(model, train(clone(estimator), data, stream), data)
        if not details.exists():
            with np.load(model.with_suffix(".npz")) as saved:
                write_details(details, read_model(model), saved)
    if not (folder / "unfitted.pkl").exists():
        (folder / "unfitted.pkl").write_bytes(pickle.dumps(UNFITTED, protocol=4))
        (folder / "unfitted.json").write_text(json.dumps(plain(UNFITTED.get_params())) + "\n")


if __name__ == "__main__":
    main()
