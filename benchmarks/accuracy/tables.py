"""Classification and regression on numeric tables, each system on one core."""

import sys
from collections.abc import Iterator
from statistics import fmean, geometric_mean

from benchmarks.accuracy.datasets import TABLE_TASKS, find
from benchmarks.accuracy.settings import Settings
from benchmarks.harness.environments import SYSTEMS
from benchmarks.harness.tables import LOSS, SECONDS, TEXT, Table
from benchmarks.harness.workers import Workers

ERROR_FLOOR = 0.01  # keeps a nearly solved set from ruling the geometric mean
MEASURES = {
    "error": ("error", LOSS),
    "log_loss": ("log loss", LOSS),
    "coverage": ("coverage", "{:.1%}"),
    "pinball": ("pinball loss", LOSS),
    "seconds": ("fit time on one core", SECONDS),
}

Scores = dict[str, dict[str, dict]]  # set → system's label → measures


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    datasets = find(settings.folder)
    for task in TABLE_TASKS:
        scores: Scores = {}
        for dataset in datasets:
            if dataset.task != task or not settings.wants(dataset.name, task):
                continue
            print(f"{dataset.name} ...", file=sys.stderr)
            for system in settings.among("skdnn", "mlp", "boosting", "forest"):
                args = (system, dataset, settings)
                if score := workers.call(system, "accuracy.scoring:held_out", *args, one_core=True):
                    scores.setdefault(dataset.name, {})[SYSTEMS[system].label] = score
        yield from score_tables(task, scores, settings).values()


def score_tables(task: str, scores: Scores, settings: Settings) -> dict[str, Table]:
    """A table for each measure that some system has."""
    taken = {key for by_system in scores.values() for score in by_system.values() for key in score}
    return {key: _table(task, key, scores, settings) for key in MEASURES if key in taken}


def _table(task: str, measure: str, scores: Scores, settings: Settings) -> Table:
    words, style = MEASURES[measure]
    labels = dict.fromkeys(label for by_system in scores.values() for label in by_system)
    formats = {"Set": TEXT} | dict.fromkeys(labels, style)
    table = Table(f"{task}_{measure}", f"{task.capitalize()}: {words}", formats)
    for name, by_system in scores.items():
        cells = {label: score[measure] for label, score in by_system.items() if measure in score}
        runs = {label: [r[measure] for r in s.get("runs", [])] for label, s in by_system.items()}
        table.rows.append({"Set": name, **cells, "by_seed": runs})

    heading, combine = {
        "error": ("Score", lambda errors: geometric_mean(e + ERROR_FLOOR for e in errors)),
        "log_loss": ("Geometric mean", lambda x: geometric_mean(x) if all(x) else 0.0),
        "coverage": ("Mean", fmean),
        "pinball": ("Geometric mean", geometric_mean),
        "seconds": ("Total", sum),
    }[measure]
    # A system that failed on a set gets no summary: one over fewer sets would not compare.
    table.summary = {
        label: combine([row[label] for row in table.rows])
        for label in labels
        if all(label in row for row in table.rows)
    }
    table.rows.append({"Set": f"**{heading}**"} | table.summary)
    if measure == "error":
        error = "RMSE over the target's deviation" if task == "regression" else "the share wrong"
        note = f"Error is {error}; the score is the geometric mean of (error + {ERROR_FLOOR})."
        table.notes.append(f"{note} {settings.caption()}")
    return table
