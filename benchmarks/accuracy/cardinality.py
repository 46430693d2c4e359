"""What a useless text column with very many values costs in score and time, on one core."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.accuracy.frames import Frame, find
from benchmarks.accuracy.peers import measure
from benchmarks.accuracy.settings import Settings
from benchmarks.accuracy.tables import ERROR_FLOOR
from benchmarks.harness.environments import SYSTEMS
from benchmarks.harness.tables import FINE_RATIO, LOSS, RATIO, SECONDS, TEXT, Table
from benchmarks.harness.workers import Workers

LARGE = 30_000  # training rows
FORMATS = {
    "Set": TEXT,
    "System": TEXT,
    "Added column": TEXT,
    "Distinct in training": "{:,}",
    "Error": LOSS,
    "Score ratio": FINE_RATIO,
    "Log loss": LOSS,
    "Fit time": SECONDS,
    "Time ratio": RATIO,
    "Warnings": TEXT,
}
NOTE = f"Ratios are to the table with nothing added; the score is error + {ERROR_FLOOR}."


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    frames = [frame for frame in find(settings.folder) if len(frame.split()[0]) >= LARGE]
    frames.append(Frame("generated", "classification", None))
    # CatBoost takes many minutes here, so it runs only on request.
    systems = settings.among("skdnn") + [s for s in settings.named_systems if s == "catboost"]
    rows = [
        row
        for frame in frames
        if settings.wants(frame.name, frame.task)
        for system in systems
        for row in _rows(workers, settings, frame, system)
    ]
    yield Table("cardinality", "Columns of many values", FORMATS, rows, [NOTE, settings.caption()])


def _rows(workers: Workers, settings: Settings, frame: Frame, system: str) -> Iterator[dict]:
    plain = measure(workers, settings, frame, system)
    for added in (None, "many-values", "identifiers") if plain else ():
        case = replace(frame, added=added)
        if score := measure(workers, settings, case, system) if added else plain:
            X = case.split(settings.validate)[0]
            yield {
                "Set": frame.name,
                "System": SYSTEMS[system].label,
                "Added column": added or "none",
                "Distinct in training": X["added"].nunique() if added else None,
                "Error": score["error"],
                "Score ratio": (score["error"] + ERROR_FLOOR) / (plain["error"] + ERROR_FLOOR),
                "Log loss": score.get("log_loss"),
                "Fit time": score["seconds"],
                "Time ratio": score["seconds"] / plain["seconds"],
                "Warnings": score["warnings"],
            }
