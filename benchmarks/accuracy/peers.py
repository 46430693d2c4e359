"""Runs the systems on a case, and keeps the peers' scores in a file so that each is fitted once."""

import csv
import sys
from pathlib import Path
from typing import Any

from benchmarks.accuracy.frames import Frame
from benchmarks.accuracy.reviews import Reviews
from benchmarks.accuracy.settings import Settings
from benchmarks.harness.environments import SYSTEMS
from benchmarks.harness.workers import Workers

TEST_SCORES = Path(__file__).with_name("peer_scores.csv")
KEY = ("scored_on", "task", "set", "rows", "system")
KEPT = ("error", "log_loss", "coverage", "pinball")  # no times: they compare only within a run
NOTE = "Peers have one seed. Their scores can come from the peers' file; times are from this run."

Kept = dict[tuple[str, ...], dict[str, Any]]  # KEY → measures


def compare(
    workers: Workers, settings: Settings, case: Frame | Reviews, *peers: str
) -> dict[str, dict]:
    """The measures of skdnn and the peers, by label."""
    path = settings.peers or (None if settings.validate else TEST_SCORES)
    scored_on, rows = "validation" if settings.validate else "test", getattr(case, "rows", None)
    scores = {}
    for system in ("skdnn", *peers):
        key = (scored_on, case.task, case.name, str(rows or "all"), system)
        score = read(path).get(key) if path and system not in settings.named_systems else None
        if not score and settings.among(system):
            score = measure(workers, settings, case, system)
            if score and path and system != "skdnn":
                _write(path, read(path) | {key: score})
        if score:
            scores[SYSTEMS[system].label] = score
    return scores


def measure(workers: Workers, settings: Settings, case: Frame | Reviews, system: str) -> Any:
    print(f"{case.name}, {system} ...", file=sys.stderr)
    seeds = settings.seeds if system == "skdnn" else 1
    args = (system, case, settings.validate, seeds, dict(settings.params))
    return workers.call(system, "accuracy.scoring:on_one_split", *args, one_core=True)


def read(path: Path) -> Kept:
    if not path.exists():
        return {}
    with path.open(newline="") as file:
        return {
            tuple(row[name] for name in KEY): {name: float(row[name]) for name in KEPT if row[name]}
            for row in csv.DictReader(file)
        }


def _write(path: Path, kept: Kept) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(KEY + KEPT)
        for key, score in sorted(kept.items()):
            writer.writerow([*key, *(f"{score[m]:.6g}" if m in score else "" for m in KEPT)])
