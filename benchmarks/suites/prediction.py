"""`predict_proba` for one row and for many, against ONNX Runtime and `MLPClassifier`."""

from collections.abc import Iterator

from benchmarks.harness.environments import SYSTEMS
from benchmarks.harness.race import Entry, race, time_ratio
from benchmarks.harness.tables import LOSS, MEGABYTES, RATIO, TEXT, Table
from benchmarks.harness.workers import Workers
from benchmarks.suites.settings import Settings

# name → workload, rows in a call, calls in a timed run
CASES = {
    "one-row": ("dnn-deep", 1, 2_000),
    "many-rows": ("dnn-deep", 200_000, 1),
    "images": ("cnn-fashion", 10_000, 1),
}
FORMATS = {
    "Case": TEXT,
    "Network": TEXT,
    "Rows": "{:,}",
    "System": TEXT,
    "Milliseconds": "{:,.4g}",
    "Over skdnn": RATIO,
    "Beyond the result": MEGABYTES,
    "Confidence": LOSS,
    "Best settings": TEXT,
}
NOTE = (
    "Confidence is the mean top probability of the last 100 rows. ONNX Runtime runs skdnn's "
    "weights, so those two must agree. Its memory leaves out the arena that it keeps between calls."
)


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    table = Table("prediction", "Prediction", FORMATS, notes=[NOTE])
    for case, (name, rows, calls) in CASES.items():
        if not settings.wants(case, name):
            continue
        workload = settings.standard[name]
        entries = {
            system: Entry(system, "predicting:predict", (workload, system, rows, calls), rows == 1)
            for system in settings.among("skdnn", "onnxruntime", "mlp")
            if not (system == "mlp" and workload.filters)
        }
        results = race(workers, case, entries, settings.repeats or 5, memory=True)
        table.rows += [
            {
                "Case": case,
                "Network": name,
                "Rows": rows,
                "System": SYSTEMS[system].label,
                "Milliseconds": 1e3 * result.seconds / calls,
                "Over skdnn": time_ratio(results, system, "skdnn"),
                "Beyond the result": max(0, result.extra_mb - result.outcome["result_mb"]),
                "Confidence": result.outcome["confidence"],
                "Best settings": result.outcome["settings"],
            }
            for system, result in results.items()
        ]
    yield table
