"""Search, bag and stream on a Dask cluster. This needs dask[distributed] and dask-ml.

The cluster is two processes on this machine. To use several machines, install skdnn on each and
give `Client` your scheduler's address.
"""

import argparse

import dask.array as da
import joblib
import numpy as np
from dask.distributed import Client, LocalCluster
from dask_ml.wrappers import Incremental
from sklearn.datasets import load_digits
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import GridSearchCV, train_test_split

from skdnn import DNNClassifier


def main(epochs: int) -> None:
    X, y = load_digits(return_X_y=True)
    X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=0)
    # Each worker has one core, so each fit gets one thread.
    network = DNNClassifier(64, n_networks=1, max_iter=epochs, n_threads=1, random_state=0)

    with joblib.parallel_config(backend="dask", n_jobs=-1):
        search = GridSearchCV(network, {"activation": ["relu", "tanh", "gelu"]}, cv=3).fit(X, y)
        bag = BaggingClassifier(network, n_estimators=4, random_state=0).fit(X, y)
    print(f"Search:  {search.score(X_test, y_test):.3f} with {search.best_params_}")
    print(f"Bagging: {bag.score(X_test, y_test):.3f}")

    # The model visits one block after another, so the rows never have to be in one place.
    X_blocks, y_blocks = da.from_array(X, chunks=(450, -1)), da.from_array(y, chunks=450)
    stream = Incremental(network, random_state=0)
    for _ in range(epochs):
        stream.partial_fit(X_blocks, y_blocks, classes=np.unique(y))
    print(f"Stream:  {stream.estimator_.score(X_test, y_test):.3f}")


if __name__ == "__main__":  # the workers import this file
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use threads, not processes")
    quick = parser.parse_args().quick
    with (
        LocalCluster(
            host="127.0.0.1",
            protocol="tcp://",
            n_workers=2,
            processes=not quick,  # starting them takes longer than the fits do
            threads_per_worker=1,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its health checks still listen
        ) as cluster,
        Client(cluster),
    ):
        main(epochs=15)
