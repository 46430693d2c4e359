"""What `monotonic_cst` costs on raw tables, beside what it costs `HistGradientBoosting`."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.accuracy.frames import find
from benchmarks.accuracy.peers import measure
from benchmarks.accuracy.settings import Settings
from benchmarks.harness.tables import FINE_RATIO, LOSS, TEXT, Table
from benchmarks.harness.workers import Workers

CONSTRAINTS = {
    "ames": {"area": 1, "Total.Bsmt.SF": 1, "Year.Built": 1},
    # Not "hd": the data contradict that constraint.
    "computers": {"speed": 1, "ram": 1, "screen": 1},
    "credit": {"Income": 1, "Amount": -1},  # on the probability of "good"
    "sacramento": {"sqft": 1},
}
RATIOS = {"Over free": "skdnn, free", "Over boosting": "Boosting"}
NOTE = "Loss is log loss, or RMSE over the target's deviation. Boosting has one seed."


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    rows = []
    for frame in find(settings.folder):
        if frame.name not in CONSTRAINTS or not settings.wants(frame.name, frame.task):
            continue
        params = [*settings.params, ("monotonic_cst", CONSTRAINTS[frame.name])]
        runs = {
            "skdnn": (replace(settings, params=params), "skdnn"),
            "skdnn, free": (settings, "skdnn"),
            "Boosting": (replace(settings, params=params), "boosting"),
            "Boosting, free": (settings, "boosting"),
        }
        row = {
            label: score.get("log_loss", score["error"])
            for label, (own, system) in runs.items()
            if settings.among(system) and (score := measure(workers, own, frame, system))
        }
        ratios = {k: row["skdnn"] / row[x] for k, x in RATIOS.items() if {"skdnn", x} <= row.keys()}
        rows.append({"Set": frame.name} | row | ratios)
    formats = {"Set": TEXT} | dict.fromkeys(("skdnn", *RATIOS.values(), "Boosting, free"), LOSS)
    formats |= dict.fromkeys(RATIOS, FINE_RATIO)
    yield Table(
        "monotone", "Monotonic constraints: loss", formats, rows, [NOTE, settings.caption()]
    )
