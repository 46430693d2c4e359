"""`ImageFeatures`: its speed against ONNX Runtime and PyTorch, and its memory for many files."""

from collections.abc import Iterator

from benchmarks.harness.environments import SYSTEMS
from benchmarks.harness.race import Entry, race, time_ratio
from benchmarks.harness.tables import MEGABYTES, RATIO, TEXT, Table
from benchmarks.harness.workers import Workers
from benchmarks.suites.settings import Settings

SPEED = {
    "System": TEXT,
    "Milliseconds for each image": "{:.1f}",
    "Over skdnn": RATIO,
    "Check": "{:.4f}",
    "Best settings": TEXT,
}
NOTE = "All compute in float32. The check is the mean length of the features, which must agree."


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    if settings.wants("speed"):
        systems = settings.among("skdnn", "onnxruntime", "pytorch")
        entries = {x: Entry(x, "dinov2:features", (x,)) for x in systems}
        results = race(workers, "features", entries, settings.repeats or 5)
        rows = [
            {
                "System": SYSTEMS[system].label,
                "Milliseconds for each image": 1e3 * result.seconds / result.outcome["images"],
                "Over skdnn": time_ratio(results, system, "skdnn"),
                "Check": result.outcome["check"],
                "Best settings": result.outcome["settings"],
            }
            for system, result in results.items()
        ]
        yield Table("features", "DINOv2-small on 224×224 images", SPEED, rows, [NOTE])
    if settings.wants("memory") and settings.among("skdnn"):
        found = workers.call("skdnn", "systems.dinov2:memory_for_files", (200, 2_000)) or {}
        rows = [{"Files": count, "Beyond the result": peak} for count, peak in found.items()]
        formats = {"Files": "{:,}", "Beyond the result": MEGABYTES}
        yield Table("features-memory", "Memory for JPEG files, at side 56", formats, rows)
