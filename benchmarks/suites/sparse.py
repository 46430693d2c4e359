"""A wide sparse table, such as a bag of words."""

from collections.abc import Iterator

from benchmarks.harness.tables import Table
from benchmarks.harness.workers import Workers
from benchmarks.suites.comparison import compare, losses_table, memory_table, times_table
from benchmarks.suites.settings import Settings
from benchmarks.workloads import SPARSE


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    races = compare(workers, settings, [SPARSE], ("skdnn", "mlp"), repeats=3, memory=True)
    table = times_table("sparse", "Training time on sparse rows", races)
    table.notes.append(f"{SPARSE.rows:,} rows, {SPARSE.density:.1%} filled: {SPARSE.describe()}.")
    yield table
    yield losses_table("sparse_loss", "Mean loss of the last epoch on sparse rows", races)
    yield memory_table("sparse_memory", "Peak extra memory on sparse rows", races)
