"""Persistent worker processes, one per system and placement, paused while they are idle."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from benchmarks.harness.environments import SYSTEMS, environment, usable_cores

PROJECT = Path(__file__).resolve().parents[2]


class WorkerError(RuntimeError):
    """A request raised, or its process died."""


class Worker:
    def __init__(self, variables: dict[str, str], cores: list[int], python: str) -> None:
        self.n_cores = len(cores)
        self._connection, theirs = Pipe()
        numbers = map(str, [theirs.fileno(), *cores])
        self._process = subprocess.Popen(
            [python, "-m", "benchmarks.harness.server", *numbers],
            cwd=PROJECT,
            env=variables,
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,  # standard output is for the tables
        )
        theirs.close()
        self._busy = True
        self.receive()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, request: str, *args: Any) -> None:
        self._busy = True
        self._signal(signal.SIGCONT)
        with suppress(ConnectionError):  # `receive` reports a dead process
            self._connection.send((request, args))

    def receive(self) -> Any:
        try:
            succeeded, answer = self._connection.recv()
        except (EOFError, ConnectionError):
            raise WorkerError(f"the worker exited with status {self._process.wait()}") from None
        # Thread pools spin after their work ends, which would slow the next system. Telling them
        # not to spin would slow their own system instead, so the whole process is stopped.
        self._signal(signal.SIGSTOP)
        self._busy = False
        if not succeeded:
            raise WorkerError(answer)
        return answer

    def ask(self, request: str, *args: Any) -> Any:
        self.send(request, *args)
        return self.receive()

    def dismiss(self) -> None:
        """Start the process's exit: orderly if it is idle, at once if it was interrupted."""
        self._connection.close()
        self._signal(signal.SIGKILL if self._busy else signal.SIGCONT)

    def wait(self) -> None:
        self._process.wait()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)


class Workers:
    """Starts workers on demand, and keeps the failures so that one does not end a long run."""

    def __init__(self) -> None:
        self._workers: dict[tuple[str, int, bool, int], Worker] = {}
        self.failures: list[str] = []

    def get(self, system: str, one_core: bool = False, avx2: bool = False, copy: int = 0) -> Worker:
        # The last core, because the first tends to serve the interrupts.
        cores = usable_cores()[-1:] if one_core else usable_cores()
        key = (system, len(cores), avx2, copy)
        if key not in self._workers or not self._workers[key].alive:
            self._workers[key] = Worker(environment(system, avx2), cores, SYSTEMS[system].python)
        return self._workers[key]

    def call(self, system: str, function: str, *args: Any, one_core: bool = False) -> Any:
        """Call `benchmarks.<function>` in the system's worker; None if that fails."""
        try:
            return self.get(system, one_core).ask("call", function, *args)
        except WorkerError as error:
            self.record_failure(f"{system}, {function}", error)
            return None

    def record_failure(self, what: str, error: WorkerError) -> None:
        print(f"{what} failed:\n{error}", file=sys.stderr)
        self.failures.append(f"{what}: {str(error).strip().splitlines()[-1]}")

    def close(self) -> None:
        for worker in self._workers.values():
            worker.dismiss()
        for worker in self._workers.values():
            worker.wait()
        self._workers.clear()
