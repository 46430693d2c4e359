"""How skdnn's time and memory grow with the number of rows."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.harness.race import Entry, race, time_ratio
from benchmarks.harness.tables import MEGABYTES, RATIO, SECONDS, TEXT, Table
from benchmarks.harness.workers import Workers
from benchmarks.suites.settings import Settings

FORMATS = {
    "Case": TEXT,
    "Rows": "{:,}",
    "Epochs": "{:,}",
    "Time": SECONDS,
    "Growth": RATIO,
    "Extra memory": MEGABYTES,
}


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    if not settings.among("skdnn"):
        return
    table = Table("scaling", "Growth with the number of rows", FORMATS)
    table.notes.append("`defaults` is `DNNClassifier()` on 50 columns; the rest fix every setting.")
    for name in ("dnn-deep", "cnn-small"):
        workload = settings.standard[name]
        entries = {
            rows: Entry("skdnn", "fitting:train", (replace(workload, rows=rows), "skdnn"))
            for rows in (workload.rows, 10 * workload.rows)
        }
        table.rows += _growth(workers, settings, name, entries, repeats=3)
    entries = {
        rows: Entry("skdnn", "fitting:train_defaults", (rows, 50)) for rows in (10_000, 1_000_000)
    }
    table.rows += _growth(workers, settings, "defaults", entries, repeats=1)
    yield table


def _growth(
    workers: Workers, settings: Settings, case: str, entries: dict[int, Entry], repeats: int
) -> list[dict]:
    if not settings.wants(case):
        return []
    named = {str(rows): entry for rows, entry in entries.items()}
    results = race(workers, case, named, settings.repeats or repeats, memory=True)
    return [
        {
            "Case": case,
            "Rows": int(rows),
            "Epochs": result.outcome["epochs"],
            "Time": result.seconds,
            "Growth": time_ratio(results, rows, str(min(entries))),
            "Extra memory": result.extra_mb,
        }
        for rows, result in results.items()
    ]
