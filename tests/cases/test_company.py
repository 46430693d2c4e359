"""Interrupts, and other libraries' threads."""

import signal
import sys
import time
from itertools import count

import numpy as np
import pytest
import scipy
from sklearn.base import clone
from threadpoolctl import threadpool_info, threadpool_limits

import skdnn
from skdnn import CNNClassifier, DNNClassifier, DNNRegressor
from skdnn._plan import threads
from tests.cases.common import network, peak_memory
from tests.estimators.common import (
    ESTIMATORS,
    IS_THOROUGH,
    assert_same_model,
    data,
    run_python,
    small,
)


def threads_of(api):
    return {x["num_threads"] for x in threadpool_info() if x["user_api"] == api}


def interrupted_at(place, call):
    """Whether Ctrl-C came in time. Python hears it as a function starts or a C function returns."""
    places, seen = count(), set()

    def press(frame, event, argument):
        caller = frame.f_back if event == "call" else frame
        spot = caller.f_code, caller.f_lasti, event
        is_ours = caller.f_code.co_filename.replace("\\", "/").endswith(
            ("_estimators/base.py", "_plan/threads.py", "_data/blas.py")
        )
        if is_ours and event in ("call", "c_return") and spot not in seen:
            seen.add(spot)
            if next(places) == place:
                raise KeyboardInterrupt

    sys.setprofile(press)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    return False


@pytest.mark.parametrize(
    ("kind", "params"), [(DNNRegressor, {"solver": "lbfgs"}), (CNNClassifier, {"n_networks": 2})]
)
def test_an_interrupt_at_any_moment_leaves_the_estimator_usable(kind, params):
    X, y = data(kind, n_rows=8)
    model, expected = (small(kind, max_iter=1, **params).fit(X, y) for _ in range(2))
    place = 0
    with threadpool_limits(2, "blas"):
        before = threads_of("blas")
        while interrupted_at(place, lambda: model.fit(X, y)):
            assert_same_model(model, expected, X)
            place += 1
        assert not threads._callers  # or later calls would share the cores with a ghost
        assert threads_of("blas") == before
    assert place > 20


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # in a finaliser
def test_interrupts_at_random_moments_leave_the_estimator_usable():
    is_armed = False

    def press(number, frame):
        if is_armed:
            raise KeyboardInterrupt

    settings = [{}, {"n_networks": 2, "n_threads": 2}, {"solver": "lbfgs"}, {"batch_norm": True}]
    problems = []
    for kind, params in zip(ESTIMATORS, settings, strict=True):
        X, y = data(kind, n_rows=12)
        expected = small(kind, max_iter=1, **params).fit(X, y)
        start = time.perf_counter()
        problems.append((clone(expected).fit(X, y), expected, X, y, time.perf_counter() - start))
    rng, n_heard = np.random.default_rng(0), 0
    earlier = signal.signal(signal.SIGALRM, press)
    try:
        while n_heard < (5000 if IS_THOROUGH else 150):
            model, expected, X, y, seconds = problems[n_heard % 4]
            try:
                is_armed = True
                signal.setitimer(signal.ITIMER_REAL, 1e-6 + rng.uniform(0, seconds))
                model.fit(X, y).predict(X)
                is_armed = False
            except KeyboardInterrupt:
                is_armed, n_heard = False, n_heard + 1
            signal.setitimer(signal.ITIMER_REAL, 0)
            assert_same_model(model, expected, X)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
    for model, expected, X, y, _ in problems:
        assert_same_model(model.fit(X, y), expected, X)


class Alarm(Exception):
    pass


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
@pytest.mark.parametrize("stage", ["a normalised step", "validation"])
def test_signals_are_heard_within_one_long_call_of_the_engine(stage):
    """Signals that wait are merged, so a deaf engine would run the handler once a call."""
    model = small(hidden_layer_sizes=(768,) * 3, max_iter=1, batch_norm=True, batch_size=10**5)
    heard = []

    def listen(number, frame):
        place = frame.f_code.co_name, frame.f_lasti, id(frame)
        heard.append(place)
        if heard[-3:] == [place] * 3 and "skdnn" in frame.f_code.co_filename:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            raise Alarm

    X, y = np.broadcast_to(np.float32(1), (10**6, 4)), np.arange(10**6) % 2
    n_rows, validation = (8, {"X_val": X, "y_val": y}) if stage == "validation" else (12_000, {})
    earlier = signal.signal(signal.SIGVTALRM, listen)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02, 0.02)
    try:
        with pytest.raises(Alarm):
            model.fit(X[:n_rows], y[:n_rows], **validation)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
    assert not hasattr(model, "coefs_")


def test_a_limit_that_dask_sets_for_its_workers_does_not_bind_the_client(monkeypatch):
    before = threads_of(skdnn.__name__)
    for limit in ("1", "2"):
        monkeypatch.setenv("OMP_NUM_THREADS", limit)
        assert threads_of(skdnn.__name__) == before


def test_a_limit_that_a_worker_starts_with_binds_it():
    code = "from skdnn._plan.threads import default_threads as f; print(f())"
    assert run_python("-c", code, OMP_NUM_THREADS="1").stdout == "1\n"


def test_lbfgs_runs_blas_on_one_thread_and_then_restores_it():
    X, y = data()
    during = []
    model = small(solver="lbfgs", scoring=lambda *_: during.append(threads_of("blas")) or 0)
    with threadpool_limits(2, "blas"):
        before = threads_of("blas")
        model.fit(X, y, X_val=X, y_val=y)
        assert threads_of("blas") == before
    assert during == [{1}] * 3


def test_lbfgs_holds_no_more_copies_of_the_weights_than_the_manual_says():
    model = network(DNNClassifier, hidden_layer_sizes=(300, 300), solver="lbfgs")
    peak = peak_memory(model.set_params(max_iter=2, tol=None).fit, *data(n_rows=8))
    copies = 120 if scipy.__version__.startswith("1.10.") else 100
    assert peak < copies * 4 * model.n_parameters_
