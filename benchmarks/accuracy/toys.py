"""The small sets that ship with scikit-learn, which are the first that a new user tries."""

from collections.abc import Iterator
from typing import Any

from benchmarks.accuracy.settings import Settings
from benchmarks.harness.environments import SYSTEMS
from benchmarks.harness.tables import LOSS, SECONDS, TEXT, Table
from benchmarks.harness.workers import Workers
from benchmarks.workloads import ELEMENTWISE_ACTIVATIONS

TOYS = ("iris", "wine", "breast_cancer", "digits")
MEASURES = {"Accuracy": LOSS, "Log loss": LOSS, "Fit time": SECONDS, "Warnings": TEXT}


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    notes = [f"Shuffled, stratified five-fold cross-validation. {settings.caption(held_out=False)}"]
    rows = [
        {"Set": toy, "System": SYSTEMS[system].label} | _measures(workers, settings, system, toy)
        for toy in TOYS
        for system in settings.among("skdnn", "logistic")
        if settings.wants(toy)
    ]
    yield Table("toys", "Small sets", {"Set": TEXT, "System": TEXT} | MEASURES, rows, notes)

    rows = [
        {"Activation": name} | _measures(workers, settings, "skdnn", "digits", activation=name)
        for name in (*ELEMENTWISE_ACTIVATIONS, "maxout")
        if settings.among("skdnn") and settings.wants(name, "activations")
    ]
    yield Table(
        "activations", "Activations on digits", {"Activation": TEXT} | MEASURES, rows, notes
    )


def _measures(workers: Workers, settings: Settings, system: str, toy: str, **params: Any) -> dict:
    args = (system, toy, dict(settings.params) | params, settings.seeds)
    score = workers.call(system, "accuracy.scoring:cross_validated", *args, one_core=True)
    return cells(score) if score else {}


def cells(score: dict) -> dict:
    return {
        "Accuracy": 1 - score["error"],
        "Log loss": score["log_loss"],
        "Fit time": score.get("seconds"),
        "Warnings": score.get("warnings"),
    }
