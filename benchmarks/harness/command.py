"""What the speed and accuracy commands share: options, selection, and running the suites."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.harness import machine
from benchmarks.harness.environments import SYSTEMS
from benchmarks.harness.tables import Table
from benchmarks.harness.workers import Workers

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist


@dataclass(frozen=True)
class Selection:
    only: list[str]
    systems: list[str]
    named_systems: list[str]  # those given to --systems; empty by default
    fashion_mnist: Path

    def wants(self, *names: str) -> bool:
        """Whether to run a case that goes by any of these names."""
        return not self.only or any(name in self.only for name in names)

    def among(self, *systems: str) -> list[str]:
        return [system for system in systems if system in self.systems]


Settings = TypeVar("Settings", bound=Selection)


def positive_int(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {text}")
    return int(text)


def absolute_path(text: str) -> Path:
    return Path(text).resolve()  # workers have another working directory


def parse(
    parser: argparse.ArgumentParser, suites: Iterable[str], systems: Sequence[str], default: str
) -> dict[str, Any]:
    """Add the shared options to the parser and return all the values by name."""
    suites = list(suites)
    choices = ", ".join([*suites, "all"])
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{choices} (default: {default})")
    add("--only", nargs="+", default=[], metavar="NAME", help="run these workloads or sets only")
    add("--systems", nargs="+", choices=systems, help="default: all that are installed")
    add("--json", dest="json_file", type=Path, metavar="FILE", help="write every result here")
    add(
        "--fashion-mnist",
        type=absolute_path,
        default=FASHION_MNIST,
        metavar="DIR",
        help="folder of the four gzipped IDX files (default: %(default)s)",
    )
    values = vars(parser.parse_intermixed_args())

    chosen = values["suites"] or [default]
    if unknown := [name for name in chosen if name not in [*suites, "all"]]:
        parser.error(f"unknown suite {unknown[0]!r}; choose from {choices}")
    values["suites"] = suites if "all" in chosen else chosen
    if values["json_file"] and not values["json_file"].parent.is_dir():
        parser.error(f"--json: there is no folder {values['json_file'].parent}")

    installed = []
    for system in values["systems"] or systems:
        missing = ", ".join(SYSTEMS[system].missing_modules())
        if not missing:
            installed.append(system)
        elif values["systems"]:
            parser.error(f"--systems {system} needs {missing}, not installed")
        else:
            print(f"Leaving out {system}: it needs {missing}.", file=sys.stderr)
    return values | {"systems": installed, "named_systems": values["systems"] or []}


def run_suites(
    available: Mapping[str, Callable[[Workers, Settings], Iterable[Table]]],
    make_settings: Callable[..., Settings],
    *,
    suites: list[str],
    json_file: Path | None,
    **options: Any,
) -> int:
    """Print each table as it is finished, and return the exit status."""
    settings, workers = make_settings(**options), Workers()
    report: dict[str, Any] = {
        "machine": machine.describe(),
        "settings": asdict(settings),
        "tables": {},
        "failures": workers.failures,
    }
    print(machine.sentence(report["machine"]), end="\n\n", flush=True)
    try:
        for suite in suites:
            with closing(workers):  # fresh processes, so that no suite depends on an earlier one
                for table in available[suite](workers, settings):
                    if table.rows:
                        print(table.markdown(), flush=True)
                        report["tables"][table.name] = asdict(table)
    finally:
        if json_file:  # an interrupted run keeps its finished tables
            json_file.write_text(json.dumps(report, indent=1, default=str) + "\n")
    if workers.failures:
        print("## Failures\n", *(f"- {failure}" for failure in workers.failures), sep="\n")
    elif not report["tables"]:
        print("Nothing ran: no case matches --only and --systems.", file=sys.stderr)
    return 0 if report["tables"] and not workers.failures else 1
