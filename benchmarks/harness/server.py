"""The child's side of a worker: `python -m benchmarks.harness.server SOCKET CORE...`."""

import os
import sys
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from pkgutil import resolve_name
from typing import Any

from benchmarks.harness.memory import peak_extra_megabytes


class Server:
    """Each method is a request that the parent can make."""

    def __init__(self) -> None:
        self.jobs: dict[str, Callable[[], Any]] = {}

    def call(self, function: str, *args: Any) -> Any:
        return resolve_name(f"benchmarks.{function}")(*args)

    def prepare(self, name: str, job: str, *args: Any) -> None:
        self.jobs[name] = self.call(job, *args)
        self.jobs[name]()  # warm-up and compilation

    def run(self, name: str) -> tuple[float, float, Any]:
        # The monotonic clock is shared by all processes, so overlapping runs can be combined.
        start = time.monotonic()
        value = self.jobs[name]()
        return start, time.monotonic(), value

    def memory(self, name: str) -> float:
        return peak_extra_megabytes(self.jobs[name])

    def forget(self) -> None:
        self.jobs.clear()


def serve(connection: Connection) -> None:
    server = Server()
    while True:
        try:
            request, args = connection.recv()
        except EOFError:
            return
        try:
            connection.send((True, getattr(server, request)(*args)))
        except Exception:
            connection.send((False, traceback.format_exc()))


if __name__ == "__main__":
    socket, *cores = map(int, sys.argv[1:])
    # A group of its own lets the parent pause this process together with its children.
    os.setpgid(0, 0)
    # Libraries size their thread pools on import, so this comes before any of them.
    os.sched_setaffinity(0, cores)
    if build := os.getenv("BENCHMARKED_BUILD"):
        sys.path.insert(0, build)  # PYTHONPATH would come after this project's own folder
    with Connection(socket) as connection:
        connection.send((True, None))
        serve(connection)
