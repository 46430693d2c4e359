"""Raw frames against CatBoost, whole and in small subsamples, each system on one core."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.accuracy import peers
from benchmarks.accuracy.datasets import TABLE_TASKS
from benchmarks.accuracy.frames import find
from benchmarks.accuracy.settings import Settings
from benchmarks.accuracy.tables import ERROR_FLOOR, Scores, score_tables
from benchmarks.harness.environments import SYSTEMS
from benchmarks.harness.tables import FINE_RATIO, LOSS, SECONDS, TEXT, Table
from benchmarks.harness.workers import Workers

SIZES = (100, 300, 1_000)
SKDNN, CATBOOST, LINEAR = (SYSTEMS[system].label for system in ("skdnn", "catboost", "linear"))
HEADLINES = {
    ("classification", "error"): "Error",
    ("classification", "log_loss"): "Log loss",
    ("regression", "error"): "Regression error",
}

Tables = dict[tuple[str, str], Table]  # by task and measure


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    tables = _tables(workers, settings, "boosting")
    yield from tables.values()
    formats = {"System": TEXT} | dict.fromkeys(HEADLINES.values(), FINE_RATIO)
    formats |= {"Worst table": TEXT, "Total fit time": SECONDS, "Time ratio": FINE_RATIO}
    note = f"The worst table has the largest ratio of (error + {ERROR_FLOOR}). {peers.NOTE}"
    labels = dict.fromkeys(label for table in tables.values() for label in table.summary)
    rows = [_over_catboost(label, tables) for label in labels]
    yield Table("raw", "Raw tables: ratios to CatBoost", formats, rows, [note, settings.caption()])


def run_small(workers: Workers, settings: Settings) -> Iterator[Table]:
    formats = {"Rows": "{:,}", "Measure": TEXT} | dict.fromkeys((SKDNN, CATBOOST, LINEAR), LOSS)
    formats["Over the better peer"] = FINE_RATIO
    note = f"A table with fewer training rows gives all that it has. {peers.NOTE}"
    summary = Table("small", "Small subsamples: scores", formats, notes=[note, settings.caption()])
    sizes = [size for size in SIZES if str(size) in settings.only] or SIZES
    sets = replace(settings, only=[name for name in settings.only if name not in map(str, SIZES)])
    for size in sizes:
        for key, table in _tables(workers, sets, "linear", size).items():
            if key not in HEADLINES:
                continue
            yield table
            row = {"Rows": size, "Measure": HEADLINES[key]} | table.summary
            if {SKDNN, CATBOOST, LINEAR} <= row.keys():
                row["Over the better peer"] = row[SKDNN] / min(row[CATBOOST], row[LINEAR])
            summary.rows.append(row)
    yield summary


def _tables(workers: Workers, settings: Settings, peer: str, rows: int | None = None) -> Tables:
    frames, tables = find(settings.folder), {}
    for task in TABLE_TASKS:
        scores: Scores = {
            frame.name: peers.compare(
                workers, settings, replace(frame, rows=rows), "catboost", peer
            )
            for frame in frames
            if frame.task == task and settings.wants(frame.name, task)
        }
        for measure, table in score_tables(task, scores, settings).items():
            table.name = f"small_{rows}_{table.name}" if rows else f"raw_{table.name}"
            table.title += f", {rows:,} rows of raw tables" if rows else ", raw tables"
            tables[task, measure] = table
    return tables


def _over_catboost(label: str, tables: Tables) -> dict:
    row: dict = {"System": label}
    by_set = {}
    for key, table in tables.items():
        if key not in HEADLINES or not {label, CATBOOST} <= table.summary.keys():
            continue
        row[HEADLINES[key]] = table.summary[label] / table.summary[CATBOOST]
        if key[1] == "error" and label != CATBOOST:
            for cells in table.rows[:-1]:  # the last is the summary
                by_set[cells["Set"]] = (cells[label] + ERROR_FLOOR) / (
                    cells[CATBOOST] + ERROR_FLOOR
                )
    if by_set:
        worst = max(by_set, key=by_set.__getitem__)
        row["Worst table"] = f"{worst}, {FINE_RATIO.format(by_set[worst])}"
    row["Total fit time"] = seconds = _total_seconds(label, tables)
    if seconds and (reference := _total_seconds(CATBOOST, tables)):
        row["Time ratio"] = seconds / reference
    return row


def _total_seconds(label: str, tables: Tables) -> float | None:
    """None unless this run timed the system on every table."""
    times = [tables.get((task, "seconds")) for task, measure in tables if measure == "error"]
    totals = [table and table.summary.get(label) for table in times]
    return sum(totals) if totals and all(totals) else None
