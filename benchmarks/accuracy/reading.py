"""What skdnn makes of columns that are text: free text, and whole tables read back from CSV."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import geometric_mean

from benchmarks.accuracy.frames import find
from benchmarks.accuracy.peers import measure
from benchmarks.accuracy.settings import Settings
from benchmarks.harness.tables import FINE_RATIO, LOSS, SECONDS, TEXT, Table
from benchmarks.harness.workers import Workers

NOTE = "Error is the share wrong, or RMSE over the target's deviation."


def run_free_text(workers: Workers, settings: Settings) -> Iterator[Table]:
    without_text = replace(settings, params=[*settings.params, ("text_features", None)])
    runs = {
        "skdnn": (settings, "skdnn"),
        "Without text": (without_text, "skdnn"),
        "TF-IDF and linear": (settings, "tfidf"),
    }
    scores = {
        frame.name: {
            label: measure(workers, x, frame, system) for label, (x, system) in runs.items()
        }
        for frame in find(settings.folder, "text")
        if settings.wants(frame.name, frame.task)
    }
    for key, title, style in (("error", "error", LOSS), ("seconds", "fit time", SECONDS)):
        rows = [
            {"Set": name} | {label: score[key] for label, score in by_label.items() if score}
            for name, by_label in scores.items()
        ]
        formats, notes = {"Set": TEXT} | dict.fromkeys(runs, style), [NOTE, settings.caption()]
        yield Table(f"free_text_{key}", f"Tables with free text: {title}", formats, rows, notes)


def run_csv(workers: Workers, settings: Settings) -> Iterator[Table]:
    rows = []
    for frame in find(settings.folder):
        if not settings.wants(frame.name, frame.task):
            continue
        cases = frame, replace(frame, through_csv=True)
        if all(scores := [measure(workers, settings, case, "skdnn") for case in cases]):
            parquet, csv = (score["error"] for score in scores)
            rows.append({"Set": frame.name, "Parquet": parquet, "CSV": csv, "Ratio": csv / parquet})
    if rows:
        rows.append(
            {"Set": "**Geometric mean**", "Ratio": geometric_mean(x["Ratio"] for x in rows)}
        )
    formats = {"Set": TEXT, "Parquet": LOSS, "CSV": LOSS, "Ratio": FINE_RATIO}
    yield Table("csv", "Raw tables through CSV: error", formats, rows, [NOTE, settings.caption()])
