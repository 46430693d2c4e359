"""Who decides the number of threads, and show_config."""

import os

import joblib
import pytest
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import threadpool_limits

import skdnn
from skdnn._engine import machine
from skdnn._plan import threads
from tests.estimators.common import data, linux_only, run_python, small

needs_two_cores = pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs two cores")


def team_size(**params):
    """How many threads train a network that has work for many."""
    X, y = data(n_rows=256)
    during = []
    model = small(hidden_layer_sizes=(256, 256), n_networks=1, batch_size=256, max_iter=1, **params)
    model.set_params(scoring=lambda *_: during.append(thread_ids()) or 0)
    before = thread_ids()
    model.fit(X, y, X_val=X[:1], y_val=y[:1])
    return 1 + len(during[0] - before)


def thread_ids():
    return set(os.listdir("/proc/self/task"))


@linux_only
@needs_two_cores
def test_a_limit_from_the_environment_and_threadpoolctl_reach_the_team(monkeypatch):
    monkeypatch.setattr(threads, "_ASKED_THREADS", 1)  # the variable is read at import
    assert team_size() == 1
    assert team_size(n_threads=3) == 3
    monkeypatch.setattr(threads, "_ASKED_THREADS", 2)
    assert team_size() == 2
    with threadpool_limits(1):
        assert team_size() == 1
    assert team_size() == 2


@linux_only
@needs_two_cores
def test_joblib_s_limit_reaches_the_team_in_its_workers(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(threads, "_ASKED_THREADS", 0)
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        assert joblib.Parallel(n_jobs=2)([joblib.delayed(team_size)()]) == [1]
    get_reusable_executor().shutdown()
    assert team_size() > 1


def test_show_config_prints_the_instruction_set_and_the_threads(capsys):
    with threadpool_limits(1):
        skdnn.show_config()
    lines = capsys.readouterr().out.splitlines()
    assert {f"instruction set: {machine.active.name}", "threads: 1"} <= set(lines)


def test_the_baseline_can_be_forced_and_trains_bfloat16_in_float32_after_one_warning():
    code = (
        "import skdnn; skdnn.show_config()\n"
        "for _ in 'ab': skdnn.DNNRegressor(2, precision='bfloat16').fit([[0], [1]], [0, 1])"
    )
    result = run_python("-W", "always", "-c", code, SKDNN_ISA="baseline")
    assert result.returncode == 0, result.stderr
    assert "instruction set: baseline" in result.stdout
    assert result.stderr.count("Training uses float32") == 1


def test_an_instruction_set_that_the_processor_lacks_is_a_clear_error():
    result = run_python("-c", "import skdnn", SKDNN_ISA="avx1024")
    assert "SKDNN_ISA asks for 'avx1024', but this processor supports only" in result.stderr
