"""Holds BLAS to one thread, since its sums depend on how many it has."""

import functools
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_users: set[object] = set()
_limit = ExitStack()


@functools.cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")  # finding them is slow


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the process's, so the first of several fits sets it and the last lifts it."""
    user = object()
    try:
        with _lock:
            _users.add(user)
            if len(_users) == 1:
                _limit.enter_context(_libraries().limit(limits=1))
        yield
    finally:
        with _lock:
            _users.discard(user)
            if not _users:
                _limit.close()
