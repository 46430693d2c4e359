"""What each operating system and processor does in its own way."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import joblib
import numpy as np
import pytest
from joblib.externals.loky import get_reusable_executor
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info, threadpool_limits

from skdnn._engine import machine
from skdnn._plan import threads
from tests.engine.test_threads import train
from tests.estimators.common import data, small

ROOT = Path(__file__).parents[1]
WINDOWS = sys.platform == "win32"


def test_it_finds_the_instruction_sets_that_numpy_does():
    core = np._core if hasattr(np, "_core") else np.core
    has = core._multiarray_umath.__cpu_features__
    expected = {"baseline": True, "avx2": has.get("AVX2") and has.get("FMA3")}
    # macOS hides AVX-512 from a thread until it has used it, and skdnn does not insist.
    if sys.platform != "darwin":
        expected["avx512"] = all(has.get(f"AVX512{part}") for part in ("F", "DQ", "BW", "VL"))
    assert machine.supported_names() == [name for name in expected if expected[name]]


def team_size():
    with threads.team_for(2, None) as team:
        return team.size


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs two cores")
def test_threadpoolctl_finds_and_limits_the_team(monkeypatch):
    monkeypatch.setattr(threads, "_ASKED_THREADS", 2)
    assert [pool["user_api"] for pool in threadpool_info()].count("skdnn") == 1
    with threadpool_limits(1):
        assert team_size() == 1
    assert team_size() == 2


def test_a_search_in_new_processes_scores_as_in_this_one():
    def scores(n_jobs):
        grid = {"activation": ["relu", "tanh"]}
        options = {"scoring": "neg_log_loss", "cv": 2, "error_score": "raise"}
        search = GridSearchCV(small(), grid, n_jobs=n_jobs, **options).fit(*data())
        return search.cv_results_["mean_test_score"]

    try:
        assert_array_equal(scores(2), scores(1))
        assert joblib.Parallel(2)([joblib.delayed(os.getpid)()]) != [os.getpid()]
    finally:
        get_reusable_executor().shutdown()


def interrupt_an_endless_epoch():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    X, y = np.broadcast_to(np.float32(1), (400_000, 4)), np.arange(400_000) % 2
    model = small(hidden_layer_sizes=(2000,) * 3, scaling=None, batch_size=8, n_threads=2)

    def press_ctrl_c():
        while not threads._callers:
            time.sleep(0.01)
        time.sleep(1)
        if WINDOWS:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
            os.kill(0, signal.CTRL_C_EVENT)  # to all in this console
        else:
            os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=press_ctrl_c, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)


def test_ctrl_c_stops_an_epoch_that_would_take_many_minutes():
    code = f"import {__name__} as tests; tests.interrupt_an_endless_epoch()"
    own_console = subprocess.CREATE_NO_WINDOW if WINDOWS else 0
    options = {"cwd": ROOT, "creationflags": own_console, "capture_output": True, "timeout": 240}
    result = subprocess.run([sys.executable, "-c", code], **options)
    assert result.returncode == 0, result.stderr


@contextmanager
def on_one_windows_core():
    kernel, process = ctypes.windll.kernel32, ctypes.c_void_p(-1)
    cores, all_cores = ctypes.c_size_t(), ctypes.c_size_t()
    assert kernel.GetProcessAffinityMask(process, ctypes.byref(cores), ctypes.byref(all_cores))
    assert kernel.SetProcessAffinityMask(process, ctypes.c_size_t(cores.value & -cores.value))
    try:
        yield
    finally:
        kernel.SetProcessAffinityMask(process, cores)


@pytest.mark.skipif(not WINDOWS, reason="tests/engine/test_threads.py has Linux's version")
def test_a_crowded_team_sheds_threads_on_windows(monkeypatch):
    monkeypatch.setattr(threads, "default_threads", lambda: 5)
    sizes = []

    def until_it_sheds(team):
        while len(sizes) < 1000 and sizes[-1:] in ([], [5]):
            yield len(sizes)
            sizes.append(team.active)

    time.sleep(0.5)  # so that any earlier crowd is forgotten
    with on_one_windows_core():
        train("dense", None, epochs=until_it_sheds)
    assert sizes[0] == 5 > sizes[-1]


@pytest.mark.skipif(WINDOWS, reason="Windows does not read CC")
@pytest.mark.skipif(not (ROOT / "skdnn").is_dir(), reason="needs the source")
@pytest.mark.parametrize("compiler", ["no-such-compiler", "false"])
def test_a_missing_or_failing_compiler_stops_the_build_with_advice(compiler, tmp_path):
    pytest.importorskip("Cython")
    command = [sys.executable, "setup.py", "build_ext", "-b", tmp_path, "-t", tmp_path]
    environment = os.environ | {"CC": compiler}
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert "needs GCC 10 or Clang 9" in result.stderr and f"`{compiler}`" in result.stderr
    assert "Traceback" not in result.stderr
    assert not (ROOT / tmp_path.relative_to(tmp_path.anchor)).exists(), "it littered the source"
