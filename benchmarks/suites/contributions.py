"""`contributions`: its time for 100 rows, and its error against exact Shapley values."""

from collections.abc import Iterator

from benchmarks.harness.race import Entry, race
from benchmarks.harness.tables import MEGABYTES, SECONDS, TEXT, Table
from benchmarks.harness.workers import Workers
from benchmarks.suites.settings import Settings

SPEED = {"Table": TEXT, "Background rows": "{:,}", "Time": SECONDS, "Extra memory": MEGABYTES}
ERROR = {
    "Model": TEXT,
    "Background rows": "{:,}",
    "Error": "{:.2%}",
    "Worst row": "{:.2%}",
    "Sum's error": "{:.0e}",
}
NOTE = (
    "An error is the norm of the difference over that of the exact values, for ten rows or for "
    "one. Those use every coalition and all of the background."
)


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    if not settings.among("skdnn"):
        return
    if settings.wants("time"):
        table = Table("contributions", "Contributions for 100 rows of 20 columns", SPEED)
        for case in [
            ("numbers", 100),
            ("numbers", 100_000),
            ("mixed", 100_000),
            ("pipeline", 100_000),
        ]:
            entries = {"skdnn": Entry("skdnn", "explaining:explain", case)}
            results = race(workers, case[0], entries, settings.repeats or 3, memory=True)
            table.rows += [
                dict(zip(SPEED, (*case, x.seconds, x.extra_mb), strict=True))
                for x in results.values()
            ]
        yield table
    if settings.wants("error"):
        table = Table("contributions-error", "Error on six mixed columns", ERROR, notes=[NOTE])
        for model in ("squared_error", "poisson", "log_loss"):
            found = workers.call("skdnn", "systems.explaining:errors", model, (300, 5_000)) or []
            table.rows += [dict(zip(ERROR, (model, *row), strict=True)) for row in found]
        yield table
