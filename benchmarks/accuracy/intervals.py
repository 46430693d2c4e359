"""The interval between the 10% and 90% quantiles on the raw regressions, on one core."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.accuracy import peers
from benchmarks.accuracy.frames import find
from benchmarks.accuracy.settings import Settings
from benchmarks.accuracy.tables import score_tables
from benchmarks.harness.tables import Table
from benchmarks.harness.workers import Workers

NOTE = "Pinball loss is the mean over both quantiles, divided by the target's deviation."


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    scores = {
        frame.name: peers.compare(workers, settings, replace(frame, task="intervals"), "boosting")
        for frame in find(settings.folder)
        if frame.task == "regression" and settings.wants(frame.name, "regression")
    }
    for measure, table in score_tables("intervals", scores, settings).items():
        if measure == "pinball":
            table.notes += [f"{NOTE} {peers.NOTE}", settings.caption()]
        yield table
