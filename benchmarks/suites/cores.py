"""How a fit's time falls with more cores: measured on this machine's, and projected beyond them."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.harness.environments import usable_cores
from benchmarks.harness.tables import RATIO, SECONDS, TEXT, Table
from benchmarks.harness.workers import Workers
from benchmarks.suites.settings import Settings

PROJECTED = (16, 32)


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    cases = {
        "dnn-deep": replace(settings.standard["dnn-deep"], batch=1_024),
        "cnn-resnet": settings.standard["cnn-resnet"],
        "defaults-20k": 20_000,
        "defaults-100k": 100_000,
    }
    cores = len(usable_cores())
    formats = {"Case": TEXT, "One core": SECONDS, f"{cores} cores, measured": RATIO}
    formats |= {f"{n} cores, projected": RATIO for n in (cores, *PROJECTED)}
    table = Table("cores", "Speed-up over one core", formats)
    for name, case in cases.items():
        if not (settings.wants(name) and settings.among("skdnn")):
            continue
        args = case, (1, cores, *PROJECTED), cores, settings.repeats or 3
        if result := workers.call("skdnn", "systems.projecting:measure", *args):
            alone = result["projected"].pop(1)
            row = {
                "Case": name,
                "One core": alone,
                f"{cores} cores, measured": alone / result["real"],
            }
            row |= {f"{n} cores, projected": alone / x for n, x in result["projected"].items()}
            table.rows.append(row)
            table.notes = [f"A barrier of two threads takes {1e6 * result['barrier']:.2f} µs."]
    yield table
