"""The headline race: eight workloads, then three others and bfloat16 apart from them."""

from collections.abc import Iterator

from benchmarks.harness.environments import usable_cores
from benchmarks.harness.race import time_ratio
from benchmarks.harness.tables import RATIO, SECONDS, TEXT, Table
from benchmarks.harness.workers import Workers
from benchmarks.suites.comparison import (
    PEERS,
    Races,
    compare,
    losses_table,
    memory_table,
    times_table,
)
from benchmarks.suites.settings import Settings
from benchmarks.workloads import BAG, SIGNAL, WIDE


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    systems = ["skdnn", *PEERS]
    # Without the instructions skdnn would use float32, and race itself.
    if settings.among("bfloat16") and workers.call("bfloat16", "systems.fitting:has_bfloat16"):
        systems.append("bfloat16")
    headline = compare(
        workers, settings, settings.standard.values(), systems, repeats=5, memory=True
    )
    others = compare(workers, settings, [WIDE, BAG, SIGNAL], systems, repeats=5, memory=True)
    limit = None
    if settings.among("skdnn") and (headline or others):
        limit = workers.call("skdnn", "systems.fitting:arithmetic_limit", len(usable_cores()))
    yield times_table("training", "Training time", headline, limit)
    yield times_table("others", "Training time on other workloads", others, limit)
    yield _bfloat16_table(headline)
    yield losses_table("training_loss", "Mean loss of the last epoch", headline | others)
    yield memory_table("training_memory", "Peak extra memory in training", headline | others)


def _bfloat16_table(races: Races) -> Table:
    formats = {"Workload": TEXT, "float32": SECONDS, "bfloat16": SECONDS, "Speed-up": RATIO}
    rows = [
        {
            "Workload": workload.name,
            "float32": results["skdnn"].seconds if "skdnn" in results else None,
            "bfloat16": results["bfloat16"].seconds,
            "Speed-up": time_ratio(results, "skdnn", "bfloat16"),
        }
        for workload, results in races.items()
        if "bfloat16" in results
    ]
    return Table("bfloat16", "skdnn with bfloat16 products", formats, rows)
