"""Holds BLAS to one thread, since its sums depend on how many it has."""

import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import LibController, ThreadpoolController

_lock = threading.Lock()
_users: set[object] = set()
_earlier_counts: dict[LibController, int] = {}


@functools.cache
def _libraries() -> list[LibController]:
    return ThreadpoolController().select(user_api="blas").lib_controllers  # finding them is slow


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the process's, so the first of several fits sets it and the last lifts it."""
    user = object()
    try:
        with _lock:
            _users.add(user)
            for library in _libraries():
                _earlier_counts.setdefault(library, library.get_num_threads())
                library.set_num_threads(1)
        yield
    finally:
        try:
            _leave(user)
        except BaseException:  # Ctrl-C must not leave BLAS on one thread
            _leave(user)
            raise


def _leave(user: object) -> None:
    with _lock:
        _users.discard(user)
        if not _users:
            for library, count in _earlier_counts.items():
                library.set_num_threads(count)
            _earlier_counts.clear()
