"""skdnn's defaults on images and signals, on all the cores."""

import sys
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.accuracy.datasets import TABLE_TASKS, Dataset, find
from benchmarks.accuracy.settings import Settings
from benchmarks.harness.race import race
from benchmarks.harness.tables import LOSS, SECONDS, TEXT, Table
from benchmarks.harness.workers import Workers
from benchmarks.suites.comparison import training_entry
from benchmarks.workloads import standard

FORMATS = {
    "Set": TEXT,
    "Network": TEXT,
    "Accuracy": LOSS,
    "Relative RMSE": LOSS,
    "Log loss": LOSS,
    "Fit time": SECONDS,
    "PyTorch, ten epochs": SECONDS,
    "Warnings": TEXT,
}
PYTORCH_NOTE = (
    "PyTorch's time is ten times that of one epoch of the cnn-fashion network, after a warm-up "
    "epoch, on as many Fashion-MNIST rows as skdnn had."
)


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    if not settings.among("skdnn"):
        return
    fashion = Dataset("fashion", "images", settings.fashion_mnist)
    datasets = [dataset for dataset in find(settings.folder) if dataset.task not in TABLE_TASKS]
    datasets += [fashion, replace(fashion, name="fashion-flat", task="classification")]
    table = Table("images", "Images and signals", FORMATS, notes=[settings.caption()])
    for dataset in datasets:
        flat = dataset.task in TABLE_TASKS
        if not settings.wants(dataset.name, "images" if flat else dataset.task):
            continue
        print(f"{dataset.name} ...", file=sys.stderr)
        score = workers.call("skdnn", "accuracy.scoring:held_out", "skdnn", dataset, settings)
        if not score:
            continue
        row = {
            "Set": dataset.name,
            "Network": "DNN" if flat else "CNN",
            "Accuracy": None if dataset.regression else 1 - score["error"],
            "Relative RMSE": score["error"] if dataset.regression else None,
            "Log loss": score.get("log_loss"),
            "Fit time": score["seconds"],
            "Warnings": score["warnings"],
            "runs": score["runs"],
        }
        if dataset == fashion and settings.among("pytorch"):
            row["PyTorch, ten epochs"] = _ten_epochs(workers, settings, score["runs"][0]["rows"])
            table.notes.append(PYTORCH_NOTE)
        table.rows.append(row)
    yield table


def _ten_epochs(workers: Workers, settings: Settings, rows: int) -> float | None:
    workload = replace(standard(settings.fashion_mnist)["cnn-fashion"], rows=rows, epochs=1)
    results = race(workers, "fashion", {"pytorch": training_entry("pytorch", workload)}, repeats=1)
    return 10 * results["pytorch"].seconds if results else None
