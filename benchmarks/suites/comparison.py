"""Races skdnn against its peers on training workloads, and lays the results out."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import asdict
from math import log
from statistics import geometric_mean
from typing import Any

from benchmarks.harness.environments import SYSTEMS, usable_cores
from benchmarks.harness.race import Entry, Result, race, time_ratio
from benchmarks.harness.tables import LOSS, MEGABYTES, RATIO, SECONDS, TEXT, Table
from benchmarks.harness.workers import Workers
from benchmarks.suites.settings import Settings
from benchmarks.workloads import Workload

PEERS = ("mlp", "pytorch", "jax")
LABELS = [SYSTEMS[system].label for system in ("skdnn", *PEERS, "bfloat16")]

Races = dict[Workload, dict[str, Result]]


def training_entry(system: str, workload: Workload, avx2: bool = False) -> Entry:
    if system in ("pytorch", "jax"):
        return Entry(system, f"with_{system}:train", (workload,), workload.is_small, avx2)
    return Entry(system, "fitting:train", (workload, system), workload.is_small, avx2)


def compare(
    workers: Workers,
    settings: Settings,
    workloads: Iterable[Workload],
    systems: Iterable[str],
    repeats: int,
    avx2: bool = False,
    memory: bool = False,
) -> Races:
    races: Races = {}
    for workload in workloads:
        entries = {
            system: training_entry(system, workload, avx2)
            for system in settings.among(*systems)
            if _applies(system, workload)
        }
        if entries and settings.wants(workload.name):
            print(f"{workload.name} ...", file=sys.stderr)
            if results := race(
                workers, workload.name, entries, settings.repeats or repeats, memory
            ):
                races[workload] = results
    return races


def times_table(name: str, title: str, races: Races, limit: float | None = None) -> Table:
    """`limit` is the machine's float32 rate in FLOP/s."""
    formats = {"Workload": TEXT} | dict.fromkeys(LABELS[:-1], SECONDS)
    formats |= {"Speed-up": RATIO, "Share of limit": "{:.0%}", "Best on one core": TEXT}
    table = Table(name, title, formats)
    for workload, results in races.items():
        peers = [peer for peer in PEERS if peer in results]
        fastest = min(peers, key=lambda peer: results[peer].seconds, default="")
        pinned = [SYSTEMS[s].label for s, r in results.items() if r.cores < len(usable_cores())]
        row = _row(workload, results, lambda result: result.seconds) | {
            "Network": workload.describe(),
            "Speed-up": time_ratio(results, fastest, "skdnn"),
            "Best on one core": ", ".join(pinned) or None,
            "flops": workload.flops,
            "results": {system: asdict(result) for system, result in results.items()},
        }
        if limit and "skdnn" in results:
            row["Share of limit"] = workload.flops / limit / results["skdnn"].seconds
        table.rows.append(row)
    _summarise(table, limit)
    return table


def losses_table(name: str, title: str, races: Races) -> Table:
    rows = [
        _row(workload, results, lambda result: result.outcome["loss"])
        | {"Guessing": log(workload.classes)}
        for workload, results in races.items()
    ]
    return Table(name, title, {"Workload": TEXT} | dict.fromkeys([*LABELS, "Guessing"], LOSS), rows)


def memory_table(name: str, title: str, races: Races) -> Table:
    rows = [_row(*item, lambda result: result.extra_mb) for item in races.items()]
    return Table(name, title, {"Workload": TEXT} | dict.fromkeys(LABELS, MEGABYTES), rows)


def _applies(system: str, workload: Workload) -> bool:
    if system == "bfloat16":
        return not workload.is_small and not workload.is_signal
    if workload.networks > 1:
        return system in ("skdnn", "jax")
    return not (system == "mlp" and workload.filters)


def _row(workload: Workload, results: dict[str, Result], cell: Callable[[Result], Any]) -> dict:
    cells = {SYSTEMS[system].label: cell(result) for system, result in results.items()}
    return {"Workload": workload.name} | cells


def _summarise(table: Table, limit: float | None) -> None:
    ratios = {row["Workload"]: row["Speed-up"] for row in table.rows if row["Speed-up"]}
    if ratios:
        table.notes.append("Speed-up is the fastest peer's time over skdnn's.")
    if len(ratios) > 1:
        mean, worst = geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
        behind = sum(ratio < 1 for ratio in ratios.values())
        table.summary |= {"geometric_mean": mean, "lowest": ratios[worst], "behind": behind}
        table.notes.append(
            f"Geometric mean over {len(ratios)} workloads: **{mean:.2f}×**. "
            f"Lowest: {ratios[worst]:.2f}× on {worst}. skdnn is behind on {behind}."
        )
    if limit:
        table.summary["limit_flops"] = limit
        table.notes.append(
            f"The limit is {limit / 1e9:.0f} GFLOP/s, measured in float32 on all the cores. The "
            "share counts the direct algorithm's arithmetic, so skipping products can pass 100%."
        )
