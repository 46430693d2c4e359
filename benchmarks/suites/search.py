"""Many fits on shared cores: a grid search, and two fits at once."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.harness.environments import SYSTEMS
from benchmarks.harness.race import Entry, race, time_ratio
from benchmarks.harness.tables import LOSS, RATIO, SECONDS, TEXT, Table
from benchmarks.harness.workers import Workers
from benchmarks.suites.settings import Settings

IN_TURN = "one after the other"
BACKENDS = {IN_TURN: "sequential", "loky": "loky", "threads": "threading"}
GRIDS = {
    "grid": ("grid_search", "A 36-fit grid search of one plain network on digits"),
    "activations": ("activation_search", "The defaults under four activations, on 5,000 rows"),
}


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    for name in GRIDS:
        if settings.wants(name):
            yield _grid(workers, settings, name)
    if settings.among("skdnn"):
        yield _two_fits(workers, settings)


def _grid(workers: Workers, settings: Settings, name: str) -> Table:
    job, title = GRIDS[name]
    entries = {x: Entry(x, f"parallel:{job}", (x,)) for x in settings.among("skdnn", "mlp")}
    results = race(workers, name, entries, settings.repeats or 3)
    formats = {"System": TEXT, "Time": SECONDS, "Over skdnn": RATIO, "Best accuracy": LOSS}
    rows = [
        {
            "System": SYSTEMS[system].label,
            "Time": result.seconds,
            "Over skdnn": time_ratio(results, system, "skdnn"),
            "Best accuracy": result.outcome["accuracy"],
        }
        for system, result in results.items()
    ]
    return Table(name, f"{title}, with n_jobs=2", formats, rows)


def _two_fits(workers: Workers, settings: Settings) -> Table:
    formats = {"Workload": TEXT, "How": TEXT, "Time": SECONDS, "Ratio": RATIO}
    table = Table("two_fits", "Two fits at once on the same cores", formats)
    for name in ("dnn-deep", "cnn-small"):
        if not settings.wants(name, "two-fits"):
            continue
        # Longer than usual, because joblib polls for results only every 10 ms.
        workload = replace(settings.standard[name], epochs=2 * settings.standard[name].epochs)
        entries = {
            how: Entry("skdnn", "parallel:two_fits", (workload, backend))
            for how, backend in BACKENDS.items()
        }
        entries["unrelated processes"] = Entry(
            "skdnn", "fitting:train", (workload, "skdnn"), copies=2
        )
        results = race(workers, name, entries, settings.repeats or 3)
        table.rows += [
            {
                "Workload": name,
                "How": how,
                "Time": result.seconds,
                "Ratio": time_ratio(results, how, IN_TURN),
            }
            for how, result in results.items()
        ]
    return table
