"""The short waits at the defaults, beside CatBoost's: one row predicted, and a fit on iris."""

from collections.abc import Iterator
from functools import partial
from statistics import median
from timeit import repeat
from typing import Any

from sklearn.datasets import load_iris, make_classification

from benchmarks.accuracy import frame_models
from benchmarks.accuracy.frames import mixed
from benchmarks.accuracy.settings import Settings
from benchmarks.harness.environments import SYSTEMS
from benchmarks.harness.tables import TEXT, Table
from benchmarks.harness.workers import Workers

CALLS = {"numpy-row": 2_000, "frame-row": 500, "iris-fit": 5}
TRAINING_ROWS = 5_000
NOTE = (
    f"Milliseconds on one core, as the median call. Rows have 20 columns and go to `predict` of a "
    f"classifier fitted on {TRAINING_ROWS:,}. CatBoost's frame has its dates and gaps converted "
    "beforehand."
)


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    labels = {system: SYSTEMS[system].label for system in settings.among("skdnn", "catboost")}
    formats = {"Case": TEXT} | dict.fromkeys(labels.values(), "{:,.4g}")
    table = Table("latency", "Latency", formats, notes=[" ".join([NOTE, *settings.changes()])])
    for case in CALLS:
        if labels and settings.wants(case):
            row = {"Case": case}
            for system, label in labels.items():
                args = ("accuracy.latency:milliseconds", system, case, dict(settings.params))
                row[label] = workers.call(system, *args, one_core=True)
            table.rows.append(row)
    yield table


def milliseconds(system: str, case: str, params: dict[str, Any]) -> float:
    X, y = {
        "numpy-row": partial(make_classification, TRAINING_ROWS, 20, random_state=0),
        "frame-row": partial(mixed, TRAINING_ROWS),
        "iris-fit": partial(load_iris, return_X_y=True),
    }[case]()
    if system == "skdnn":
        model = frame_models.build(system, "classification", X, 0, params)
    elif case == "frame-row":
        X = frame_models.tidy(X)
        model = frame_models.catboost("Classifier", frame_models.text_columns(X), 0)
    else:
        model = frame_models.catboost("Classifier", [], 0)
    model.fit(X, y)
    call = partial(model.fit, X, y) if case == "iris-fit" else partial(model.predict, X[:1])
    return 1e3 * median(repeat(call, number=1, repeat=CALLS[case]))
