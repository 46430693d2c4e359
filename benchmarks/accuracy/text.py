"""Sparse TF-IDF rows against `LogisticRegression(C=10)`, each system on one core."""

from collections.abc import Iterator

from benchmarks.accuracy import peers
from benchmarks.accuracy.reviews import SOURCES, Reviews
from benchmarks.accuracy.settings import Settings
from benchmarks.accuracy.toys import MEASURES, cells
from benchmarks.harness.tables import TEXT, Table
from benchmarks.harness.workers import Workers


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    rows = [
        {"Set": source, "System": label} | cells(score)
        for source in SOURCES
        if settings.wants(source)
        for label, score in peers.compare(workers, settings, Reviews(source), "logistic").items()
    ]
    formats = {"Set": TEXT, "System": TEXT} | MEASURES
    yield Table("text", "TF-IDF of film reviews", formats, rows, [peers.NOTE, settings.caption()])
