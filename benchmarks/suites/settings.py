"""The options of a speed run."""

from dataclasses import dataclass

from benchmarks import workloads
from benchmarks.harness.command import Selection
from benchmarks.workloads import Workload


@dataclass(frozen=True)
class Settings(Selection):
    repeats: int | None  # None leaves it to the suite

    @property
    def standard(self) -> dict[str, Workload]:
        return workloads.standard(self.fashion_mnist)
