"""Times several jobs against each other. They take turns, so drift in the machine hits them all."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from benchmarks.harness.environments import usable_cores
from benchmarks.harness.workers import Worker, WorkerError, Workers


@dataclass(frozen=True)
class Entry:
    system: str
    job: str  # "module:function" under benchmarks.systems
    args: tuple[Any, ...] = ()
    try_one_core: bool = False  # also run on one pinned core, and keep the better placement
    avx2: bool = False
    copies: int = 1  # processes that run the job at the same time


@dataclass(frozen=True)
class Result:
    seconds: float  # the median of `times`
    times: list[float]
    cores: int
    extra_mb: float | None
    outcome: dict[str, Any]  # what the job returned, to show that the work was done


@dataclass
class _Lane:
    """One entry in one placement."""

    name: str
    workers: list[Worker]
    times: list[float] = field(default_factory=list)
    outcome: dict[str, Any] = field(default_factory=dict)

    def run(self) -> None:
        for worker in self.workers:
            worker.send("run", self.name)
        starts, ends, outcomes = zip(*self._answers(), strict=True)
        self.times.append(max(ends) - min(starts))
        self.outcome = outcomes[0]

    def _answers(self) -> list[Any]:
        # Every answer is read even after a failure, or it would be taken for the next one.
        answers, errors = [], []
        for worker in self.workers:
            try:
                answers.append(worker.receive())
            except WorkerError as error:
                errors.append(error)
        if errors:
            raise errors[0]
        return answers


def race(
    workers: Workers, title: str, entries: dict[str, Entry], repeats: int, memory: bool = False
) -> dict[str, Result]:
    """Return the result of each entry that did not fail."""
    lanes: list[_Lane] = []
    failed: set[str] = set()
    results: dict[str, Result] = {}

    @contextmanager
    def attempt(name: str) -> Iterator[None]:
        try:
            yield
        except WorkerError as error:
            failed.add(name)
            workers.record_failure(f"{title}, {name}", error)

    for name, entry in entries.items():
        with attempt(name):
            lanes += _prepare(workers, name, entry)
    for lane in lanes * repeats:
        if lane.name not in failed:
            with attempt(lane.name):
                lane.run()
    for name in [name for name in entries if name not in failed]:
        best = min((lane for lane in lanes if lane.name == name), key=lambda x: median(x.times))
        worker = best.workers[0]
        with attempt(name):
            # A run of its own, because emptying the allocator first costs page faults.
            extra_mb = worker.ask("memory", name) if memory else None
            seconds = median(best.times)
            results[name] = Result(seconds, best.times, worker.n_cores, extra_mb, best.outcome)
    for worker in {worker for lane in lanes for worker in lane.workers if worker.alive}:
        worker.ask("forget")
    return results


def _prepare(workers: Workers, name: str, entry: Entry) -> list[_Lane]:
    lanes = []
    for one_core in (False, True) if entry.try_one_core and len(usable_cores()) > 1 else (False,):
        team = [workers.get(entry.system, one_core, entry.avx2, i) for i in range(entry.copies)]
        for worker in team:
            worker.ask("prepare", name, f"systems.{entry.job}", *entry.args)
        lanes.append(_Lane(name, team))
    return lanes


def time_ratio(results: dict[str, Result], numerator: str, denominator: str) -> float | None:
    if numerator not in results or denominator not in results:
        return None
    return results[numerator].seconds / results[denominator].seconds
