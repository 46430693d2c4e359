"""How long a default fit takes, and how well it scores, beside an earlier build and a fast peer."""

import sys
from collections.abc import Iterator
from statistics import fmean, geometric_mean
from typing import Any

from benchmarks.accuracy import datasets, frames, signals
from benchmarks.accuracy.datasets import TABLE_TASKS, Dataset
from benchmarks.accuracy.settings import Settings
from benchmarks.accuracy.tables import ERROR_FLOOR
from benchmarks.harness.environments import SYSTEMS
from benchmarks.harness.tables import LOSS, RATIO, SECONDS, TEXT, Table
from benchmarks.harness.workers import Workers

SUMMARY = {
    "Sets": TEXT,
    "System": TEXT,
    "Mean accuracy": LOSS,
    "Error": LOSS,
    "Log loss": LOSS,
    "Regression error": LOSS,
    "Fit": SECONDS,
    "All the fits": SECONDS,
    "skdnn's time over its": RATIO,
}
NOTE = (
    f"Each system has all the cores. Errors (plus {ERROR_FLOOR}), log losses and the fit's time "
    "are geometric means over the sets."
)
Case = frames.Frame | Dataset


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    summary = Table("waits", "Default fits", SUMMARY, notes=[NOTE, settings.caption()])
    for group, cases, peers in _groups(settings):
        cases = [case for case in cases if settings.wants(case.name, group)]
        systems = settings.among("skdnn", "earlier", *peers)
        scores = [_score(workers, settings, case, systems) for case in cases]
        labels = [SYSTEMS[x].label for x in systems if scores and all(x in own for own in scores)]
        formats = (
            {"Set": TEXT} | dict.fromkeys(labels, LOSS) | {f"{x} fit": SECONDS for x in labels}
        )
        table = Table(f"waits_{group}", f"Errors and fit times: {group}", formats)
        for case, own in zip(cases, scores, strict=True):
            row = {SYSTEMS[x].label: score["error"] for x, score in own.items()}
            row |= {f"{SYSTEMS[x].label} fit": score["seconds"] for x, score in own.items()}
            table.rows.append({"Set": case.name} | row)
        rows = [
            {"Sets": group, "System": SYSTEMS[x].label} | _summarise(cases, [y[x] for y in scores])
            for x in systems
            if SYSTEMS[x].label in labels
        ]
        for row in rows[1:] if "skdnn" in labels else ():
            row["skdnn's time over its"] = rows[0]["Fit"] / row["Fit"]
        summary.rows += rows
        yield table
    yield summary


def _groups(settings: Settings) -> Iterator[tuple[str, list[Any], list[str]]]:
    """Each group's name, its sets and its peers."""
    found, recordings = datasets.find(settings.folder), list(signals.find_sets(settings))
    yield "raw", frames.find(settings.folder), ["lightgbm"]
    yield "clean", [x for x in found if x.task in TABLE_TASKS], ["lightgbm"]
    for group in (signals.ONE_CHANNEL, signals.SEVERAL_CHANNELS, signals.OTHERS):
        yield group, [x for x, own in recordings if own == group], ["minirocket"]
    yield "images", [x for x in found if x.task == "images"], []
    yield "fashion", [Dataset("fashion", "images", settings.fashion_mnist)], []


def _score(workers: Workers, settings: Settings, case: Case, systems: list[str]) -> dict[str, dict]:
    scores = {}
    for system in systems:
        print(f"{case.name}, {system} ...", file=sys.stderr)
        if system == "minirocket":
            workers.call(system, "accuracy.scoring:warm_up", system, case)
        if isinstance(case, Dataset):
            job = "accuracy.scoring:held_out", system, case, settings
        else:
            args = settings.validate, settings.seeds, dict(settings.params)
            job = "accuracy.scoring:on_one_split", system, case, *args
        if score := workers.call(system, *job):
            scores[system] = score
    return scores


def _summarise(cases: list[Case], scores: list[dict]) -> dict[str, float]:
    seconds = [score["seconds"] for score in scores]
    row = {"Fit": geometric_mean(seconds), "All the fits": sum(seconds)}
    labelled = [x for x, case in zip(scores, cases, strict=True) if case.task != "regression"]
    valued = [x for x, case in zip(scores, cases, strict=True) if case.task == "regression"]
    if labelled:
        row["Mean accuracy"] = fmean(1 - x["error"] for x in labelled)
        row["Error"] = geometric_mean(x["error"] + ERROR_FLOOR for x in labelled)
        row["Log loss"] = geometric_mean(max(x["log_loss"], 1e-15) for x in labelled)
    if valued:
        row["Regression error"] = geometric_mean(x["error"] + ERROR_FLOOR for x in valued)
    return row
