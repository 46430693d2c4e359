"""Signals, forks and an operating system that refuses things, each in a process of its own."""

import os
import signal
import threading
import time

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV

from skdnn import CNNClassifier, DNNClassifier
from skdnn._graph import limits
from tests.estimators.common import (
    assert_same_model,
    data,
    in_subprocess,
    linux_only,
    plain,
    process_status,
    small,
)

resource = pytest.importorskip("resource")
pytestmark = linux_only
MB = 2**20
THREADED = {"hidden_layer_sizes": (256, 256), "batch_size": 60, "n_threads": 2, "max_iter": 1}


def allow_more_memory(size):
    _, hard = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (process_status("VmSize") + size, hard))


def interrupt_long_calls():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    X, y = np.broadcast_to(np.float32(1), (400_000, 4)), np.arange(400_000) % 2
    model = small(hidden_layer_sizes=(1000,) * 3, scaling=None, batch_size=64, max_iter=1)
    model.fit(X[:2], y[:2])
    before, threads = model.predict_proba(X[:1]), process_status("Threads")
    search = GridSearchCV(model, {"batch_size": [64, 10**6]}, cv=2)
    full_batch = small(hidden_layer_sizes=(1000,) * 3, batch_size=10**6, n_threads=2)
    bag = small(hidden_layer_sizes=(500,) * 3, scaling=None, n_networks=3, n_threads=2)

    def press_ctrl_c(start):
        while time.process_time() < start + 0.4:
            time.sleep(0.01)
        pressed.append(time.clock_gettime(clock))
        os.kill(os.getpid(), signal.SIGINT)

    # The caller's processor time, so that a busy machine does not fail the test.
    clock = time.pthread_getcpuclockid(threading.get_ident())
    for call in (model.fit, model.partial_fit, model.score, search.fit, full_batch.fit, bag.fit):
        pressed, finger = [], threading.Thread(target=press_ctrl_c, args=[time.process_time()])
        finger.start()
        with pytest.raises(KeyboardInterrupt):
            call(X, y)
        assert time.clock_gettime(clock) - pressed[0] < 0.5
        finger.join()
    assert (model.predict_proba(X[:1]) == before).all()
    assert not hasattr(bag, "coefs_")
    assert process_status("Threads") <= threads + 1  # a joined thread may take a moment to go


def test_ctrl_c_stops_a_long_epoch_a_prediction_and_a_search():
    in_subprocess(interrupt_long_calls)


def fit_in_a_forked_child():
    X, y = data()
    model = small(**THREADED).fit(X, y)
    if not (child := os.fork()):
        signal.alarm(60)
        try:
            assert_same_model(small(**THREADED).fit(X, y), model, X)
            model.partial_fit(X, y)
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def test_a_forked_child_can_fit():
    in_subprocess(fit_in_a_forked_child)


def fit_without_enough_memory():
    X, y = data()
    model, expected = plain().fit(X, y), plain().fit(X, y)
    images = np.broadcast_to(np.uint8(1), (600, 64, 64))
    allow_more_memory(100 * MB)
    for width in (30_000, 4000, 2800):  # too many weights; too much for the solver; the gradient
        with pytest.raises(MemoryError, match=f"hidden_layer_sizes=.{width}"):
            model.set_params(hidden_layer_sizes=(width, width)).fit(X, y)
    with pytest.raises(MemoryError, match=r"batch_size \(now 600"):  # too many activations
        network = plain(CNNClassifier, filters=64, head="gap", batch_norm=True, batch_size=600)
        network.fit(images, np.arange(600) % 2)
    assert_same_model(model.set_params(hidden_layer_sizes=8), expected, X)


def test_a_failed_allocation_is_a_memory_error():
    in_subprocess(fit_without_enough_memory)


def fit_without_room_for_threads():
    X, y = data()
    expected, threads = plain(**THREADED | {"n_threads": 1}).fit(X, y), []
    model = plain(**THREADED, scoring=lambda *_: threads.append(process_status("Threads")) or 0)
    before = process_status("Threads")
    allow_more_memory(100 * MB)
    model.fit(X, y, X_val=X, y_val=y)
    assert threads == [before]
    assert_same_model(model, expected, X)


def test_a_thread_that_cannot_start_changes_no_result():
    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    if 0 <= hard < 1024 * MB:
        pytest.skip("the limit on stacks cannot be raised")
    # A new process takes the size of its threads' stacks from this limit.
    resource.setrlimit(resource.RLIMIT_STACK, (1024 * MB, hard))
    try:
        in_subprocess(fit_without_room_for_threads)
    finally:
        resource.setrlimit(resource.RLIMIT_STACK, (soft, hard))


def ask_for_too_much():
    huge = limits.MAX_SAMPLE_VALUES + 1
    requests = [
        (DNNClassifier, {"hidden_layer_sizes": (2**16, 2**15)}, (4,), r"Layer 2.*65536, 32768"),
        (DNNClassifier, {"hidden_layer_sizes": (1,) * limits.MAX_LAYERS}, (4,), "1,001 layers"),
        (DNNClassifier, {"hidden_layer_sizes": range(1, 10**9)}, (4,), "hidden_layer_sizes"),
        (DNNClassifier, {"hidden_layer_sizes": 2**31}, (4,), "hidden_layer_sizes"),
        (DNNClassifier, {"activation": "maxout", "maxout_pieces": 2**26}, (4,), "the limit is"),
        (DNNClassifier, {"n_threads": limits.MAX_THREADS + 1}, (4,), "n_threads"),
        (DNNClassifier, {"n_networks": 1000, "hidden_layer_sizes": 10**6}, (4,), "n_networks=1000"),
        (DNNClassifier, {}, (huge,), "values for one sample"),
        (CNNClassifier, {}, (2**14, 2**14), "values for one sample"),
        (CNNClassifier, {"filters": 2**16}, (64, 64), "values for one sample"),
        (CNNClassifier, {"kernel_size": 10**5}, (6, 6), "the limit is"),
        (CNNClassifier, {"dilation": 10**6}, (6, 6), "dilation"),
        (CNNClassifier, {"convs_per_stage": 10**9}, (6, 6), "layers; the limit"),
        (CNNClassifier, {"mlpconv_layers": 10**30}, (6, 6), "layers; the limit"),
    ]
    allow_more_memory(50 * MB)
    seconds = int(time.process_time()) + 3
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    for kind, params, shape, message in requests:
        for weights in (None, [0, 1, 1]):
            with pytest.raises(ValueError, match=message):
                small(kind, **params).fit(np.broadcast_to(1.0, (3, *shape)), [0, 1, 0], weights)


def test_limits_are_refused_under_caps_on_memory_and_time():
    in_subprocess(ask_for_too_much)
