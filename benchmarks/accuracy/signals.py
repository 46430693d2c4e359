"""The default CNN against aeon's MiniRocket on signals, each on all the cores."""

import sys
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.accuracy.datasets import Dataset, find
from benchmarks.accuracy.settings import Settings
from benchmarks.harness.environments import SYSTEMS
from benchmarks.harness.tables import LOSS, SECONDS, TEXT, Table
from benchmarks.harness.workers import Workers

ONE_CHANNEL, SEVERAL_CHANNELS, OTHERS = "one-channel", "multichannel", "others"
NOTE = (
    "MiniRocket is aeon's MiniRocketClassifier at its defaults, timed after Numba has compiled it. "
    "It gives no probabilities, so has no log loss."
)


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    systems = settings.among("skdnn", "minirocket")
    rows = [
        {"Set": dataset.name, "Group": group} | _measure(workers, settings, dataset, systems)
        for dataset, group in find_sets(settings)
        if systems and settings.wants(dataset.name, group)
    ]
    formats = {SYSTEMS[system].label: LOSS for system in systems} | {"skdnn log loss": LOSS}
    formats |= {f"{SYSTEMS[system].label} fit": SECONDS for system in systems}
    notes = [settings.caption(), *[NOTE] * ("minirocket" in systems)]
    columns = {"Set": TEXT, "Group": TEXT} | formats | {"Warnings": TEXT}
    yield Table("signals", "Accuracy on signals", columns, rows, notes)

    totals = [
        {"Group": group, "Sets": len(own)} | _totals(own, formats)
        for group in (ONE_CHANNEL, SEVERAL_CHANNELS, OTHERS)
        if (own := [row for row in rows if row["Group"] == group])
    ]
    title = "Signals: mean scores and total fit times"
    yield Table("signals-means", title, {"Group": TEXT, "Sets": TEXT} | formats, totals)


def find_sets(settings: Settings) -> Iterator[tuple[Dataset, str]]:
    """The classifications in the subfolder `signals`, and then the folder's own."""
    for folder in (settings.folder / "signals", settings.folder):
        for dataset in find(folder):
            if dataset.task != "signals" or dataset.regression:
                continue
            with np.load(dataset.path) as arrays:
                group = ONE_CHANNEL if arrays["X_test"].shape[2] == 1 else SEVERAL_CHANNELS
            yield dataset, OTHERS if folder == settings.folder else group


def _measure(workers: Workers, settings: Settings, dataset: Dataset, systems: list[str]) -> dict:
    cells: dict[str, Any] = {}
    for system in systems:
        print(f"{dataset.name}, {system} ...", file=sys.stderr)
        if system == "minirocket":
            workers.call(system, "accuracy.scoring:warm_up", system, dataset)
        if score := workers.call(system, "accuracy.scoring:held_out", system, dataset, settings):
            label = SYSTEMS[system].label
            cells |= {label: 1 - score["error"], f"{label} fit": score["seconds"]}
            cells[f"{label} runs"] = score["runs"]
            if system == "skdnn":
                cells |= {"skdnn log loss": score["log_loss"], "Warnings": score["warnings"]}
    return cells


def _totals(rows: list[dict], formats: dict[str, str]) -> dict[str, float]:
    """A system that failed on any set has none."""
    return {
        column: (sum if style == SECONDS else fmean)([row[column] for row in rows])
        for column, style in formats.items()
        if all(column in row for row in rows)
    }
