"""What skdnn's options cost beside plain ReLU, and whether a long fit slows down."""

from collections.abc import Iterator

from benchmarks.harness.race import Entry, race, time_ratio
from benchmarks.harness.tables import LOSS, RATIO, SECONDS, TEXT, Table
from benchmarks.harness.workers import Workers
from benchmarks.suites.settings import Settings
from benchmarks.workloads import ELEMENTWISE_ACTIVATIONS

OPTIONS = {name: {"activation": name} for name in ELEMENTWISE_ACTIVATIONS} | {
    "dropout": {"dropout": 0.2},
    "batch_norm": {"batch_norm": True},
}
REPEATS = 15  # with few, a busy host's noise is larger than the differences

# An idle weight's first moment turns denormal in about 1,000 steps and its second in about
# 80,000, which only the quickest workload can reach.
LONG_FIT_EPOCHS = {"dnn-batch32": 400, "dnn-deep": 40, "cnn-small": 100}


def run(workers: Workers, settings: Settings) -> Iterator[Table]:
    if settings.among("skdnn"):
        yield _costs(workers, settings)
        yield _late_epochs(workers, settings)


def _costs(workers: Workers, settings: Settings) -> Table:
    formats = {"Workload": TEXT, "Option": TEXT, "Time": SECONDS, "Over ReLU": RATIO, "Loss": LOSS}
    table = Table("options", "Cost of each option", formats)
    for name in ("dnn-deep", "cnn-fashion"):
        chosen = [option for option in OPTIONS if settings.wants(name, option, f"{name}/{option}")]
        if not chosen:
            continue
        workload = settings.standard[name]
        entries = {
            option: Entry("skdnn", "fitting:train", (workload, "skdnn", OPTIONS[option]))
            for option in ["relu", *chosen]
        }
        results = race(workers, name, entries, settings.repeats or REPEATS)
        table.rows += [
            {
                "Workload": name,
                "Option": option,
                "Time": result.seconds,
                "Over ReLU": time_ratio(results, option, "relu"),
                "Loss": result.outcome["loss"],
            }
            for option, result in results.items()
        ]
    return table


def _late_epochs(workers: Workers, settings: Settings) -> Table:
    formats = {"Workload": TEXT, "Long fit": "{} epochs", "Early": SECONDS, "Late": SECONDS}
    table = Table("late_epochs", "Late epochs against early ones", formats | {"Ratio": RATIO})
    table.notes.append("The workload's epochs as a warm start, after one epoch and after many.")
    for name, epochs in LONG_FIT_EPOCHS.items():
        if not settings.wants(name, "late-epochs"):
            continue
        entries = {
            when: Entry("skdnn", "fitting:resume", (settings.standard[name], before))
            for when, before in (("Early", 1), ("Late", epochs))
        }
        results = race(workers, name, entries, settings.repeats or 5)
        row = {"Workload": name, "Long fit": epochs, "Ratio": time_ratio(results, "Late", "Early")}
        table.rows.append(row | {when: result.seconds for when, result in results.items()})
    return table
