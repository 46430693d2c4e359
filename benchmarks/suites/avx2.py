"""The eight workloads with every system held to AVX2, as on most laptops."""

from collections.abc import Iterator

from benchmarks.harness.tables import Table
from benchmarks.harness.workers import Workers
from benchmarks.suites.comparison import compare, losses_table, times_table
from benchmarks.suites.settings import Settings


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    systems = ("skdnn", "mlp", "pytorch")
    races = compare(workers, settings, settings.standard.values(), systems, repeats=3, avx2=True)
    yield times_table("avx2", "Training time with AVX2 only", races)
    yield losses_table("avx2_loss", "Mean loss of the last epoch with AVX2 only", races)
