"""Random shapes, to show that the speed does not belong to the eight workloads alone."""

from collections.abc import Iterator

from benchmarks.harness.tables import TEXT, Table
from benchmarks.harness.workers import Workers
from benchmarks.suites.comparison import PEERS, compare, losses_table, times_table
from benchmarks.suites.settings import Settings
from benchmarks.workloads import random_shapes


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    races = compare(workers, settings, random_shapes(), ("skdnn", *PEERS), repeats=3)
    table = times_table("sweep", "Training time on random shapes", races)
    table.formats = {"Workload": TEXT, "Network": TEXT} | table.formats
    yield table
    yield losses_table("sweep_loss", "Mean loss of the last epoch on random shapes", races)
