"""How many threads a call may use."""

import functools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import joblib
import threadpoolctl

from skdnn._engine.team import Team
from skdnn._version import __version__


def call_in_forked_children(function: Callable[[], None]) -> None:
    if hasattr(os, "register_at_fork"):  # Windows does not fork
        os.register_at_fork(after_in_child=function)


_callers: set[object] = set()  # an entry for each long call now running in this process
call_in_forked_children(_callers.clear)


# joblib and Dask share out the cores through this variable, which may list nested levels. Like
# OpenMP, we read it once: Dask sets it in the client too, for its workers' sake.
_asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
_ASKED_THREADS = int(_asked) if _asked.isdecimal() else 0


@functools.cache
def _usable_cores(affinity: int) -> int:
    """Reading the container's quota is slow, so it is redone only when the affinity changes."""
    logical = joblib.cpu_count()
    # Two threads of one core share its multipliers. A virtual machine of two seldom tells truly.
    return logical if logical <= 2 else max(2, joblib.cpu_count(only_physical_cores=True))


def _environment_limit() -> int:
    cores = _usable_cores(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0)
    return min(cores, _ASKED_THREADS or cores)


def default_threads() -> int:
    return min(_environment_limit(), _Controller.limit or _environment_limit())


def usable_threads(n_threads: int | None) -> int:
    """For a call that is about to begin. Calls made at once share the cores."""
    return n_threads or default_threads() // (len(_callers) + 1)


@contextmanager
def team_for(useful: int, n_threads: int | None) -> Iterator[Team]:
    """A running team of no more threads than are useful."""
    caller, limit = object(), usable_threads(n_threads)
    try:
        _callers.add(caller)
        with Team(max(1, min(useful, limit)), gives_way=n_threads is None) as team:
            yield team
    finally:
        _callers.discard(caller)


class _Controller(threadpoolctl.LibController):
    """Lets `threadpool_limits` reach our threads."""

    user_api = internal_api = "skdnn"
    filename_prefixes = ("team.",)
    check_symbols = ("PyInit_team",)
    limit: int | None = None

    def get_num_threads(self) -> int:
        return default_threads()

    def set_num_threads(self, num_threads: int) -> None:
        # Leaving a `threadpool_limits` block sets the old count, which must not stay as a limit.
        _Controller.limit = num_threads if num_threads < _environment_limit() else None

    def get_version(self) -> str:
        return __version__


threadpoolctl.register(_Controller)
