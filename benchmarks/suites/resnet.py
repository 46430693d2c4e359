"""ResNet-18: prediction against ONNX Runtime, and training of all its layers against PyTorch."""

from collections.abc import Iterator

from benchmarks.harness.environments import SYSTEMS, usable_cores
from benchmarks.harness.race import Entry, race, time_ratio
from benchmarks.harness.tables import LOSS, MEGABYTES, RATIO, SECONDS, TEXT, Table
from benchmarks.harness.workers import Workers
from benchmarks.suites.settings import Settings
from benchmarks.systems.resnet18 import count_flops

FORMATS = {
    "Workload": TEXT,
    "System": TEXT,
    "Time": SECONDS,
    "Over skdnn": RATIO,
    "Share of limit": "{:.0%}",
    "Check": LOSS,
    "Extra memory": MEGABYTES,
}
NOTE = "The check is the mean top probability, which must agree, or the mean training loss."


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    table = Table("resnet", "ResNet-18 on 224×224 images", FORMATS, notes=[NOTE])
    for job, peer in (("predict", "onnxruntime"), ("tune", "pytorch")):
        if not settings.wants(name := f"resnet18-{job}"):
            continue
        entries = {x: Entry(x, f"resnet18:{job}", (x,)) for x in settings.among("skdnn", peer)}
        results = race(workers, name, entries, settings.repeats or 3, memory=True)
        limit = workers.call("skdnn", "systems.fitting:arithmetic_limit", len(usable_cores()))
        table.rows += [
            {
                "Workload": name,
                "System": SYSTEMS[system].label,
                "Time": result.seconds,
                "Over skdnn": time_ratio(results, system, "skdnn"),
                "Share of limit": limit and count_flops(job == "tune") / limit / result.seconds,
                "Check": result.outcome["check"],
                "Extra memory": result.extra_mb,
            }
            for system, result in results.items()
        ]
    yield table
    if settings.wants("resnet18-frozen") and settings.among("skdnn"):
        yield _frozen(workers, settings)


def _frozen(workers: Workers, settings: Settings) -> Table:
    entries = {x: Entry("skdnn", "resnet18:freeze", (x == "fit",)) for x in ("one pass", "fit")}
    results = race(workers, "resnet18-frozen", entries, settings.repeats or 3)
    rows = [
        {"Job": job, "Time": result.seconds, "Passes": time_ratio(results, job, "one pass")}
        for job, result in results.items()
    ]
    formats = {"Job": TEXT, "Time": SECONDS, "Passes": RATIO}
    return Table("frozen", 'ResNet-18 under freeze="all", without augmentation', formats, rows)
