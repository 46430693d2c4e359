"""Searches, bagging and streams on Dask."""

import joblib
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import GridSearchCV

from tests.estimators.common import assert_same_model, data, skip_clusters_under_wine, small

distributed = pytest.importorskip("distributed")
X, y = data(n_rows=120)


@pytest.fixture(scope="module")
def cluster():
    skip_clusters_under_wine()
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster),
    ):
        yield cluster


def on_workers(cluster, estimator):
    with distributed.get_task_stream() as stream, joblib.parallel_config("dask"):
        fitted = clone(estimator).set_params(n_jobs=2).fit(X, y)
    assert stream.data
    return fitted


def test_a_search_on_worker_processes_gives_the_local_scores(cluster):
    grid = {"activation": ["relu", "tanh"], "dropout": [0, 0.2]}
    search = GridSearchCV(small(), grid, cv=2, scoring="neg_log_loss")
    scores = on_workers(cluster, search).cv_results_["mean_test_score"]
    assert_array_equal(scores, search.fit(X, y).cv_results_["mean_test_score"])


def test_bagging_on_worker_processes_gives_the_local_model(cluster):
    bagging = BaggingClassifier(small(), n_estimators=4, random_state=0)
    remote = on_workers(cluster, bagging).set_params(n_jobs=None)
    assert_array_equal(remote.predict_proba(X), bagging.fit(X, y).predict_proba(X))


def test_incremental_streams_blocks_through_partial_fit(cluster):
    wrappers, array = map(pytest.importorskip, ["dask_ml.wrappers", "dask.array"])
    blocks = array.from_array(X, chunks=(40, -1))
    streamed = wrappers.Incremental(small(), shuffle_blocks=False)
    streamed.fit(blocks, array.from_array(y, chunks=40), classes=[0, 1, 2])
    expected = small()
    for start in (0, 40, 80):
        expected.partial_fit(X[start : start + 40], y[start : start + 40], classes=[0, 1, 2])
    assert_same_model(streamed.estimator_, expected, X)
    assert_array_equal(streamed.predict(blocks).compute(), expected.predict(X))
