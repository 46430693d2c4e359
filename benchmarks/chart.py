"""Draw the training race from a file that `python -m benchmarks training --json` wrote."""

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

# Told apart by lightness too, for readers who do not see the hues.
COLOURS = {"skdnn": "#0b5cad", "JAX": "#e69f00", "PyTorch": "#a8522f", "MLP": "#b5b5b5"}


def draw(report: dict[str, Any]) -> Figure:
    """One panel a workload, each on its own linear scale, so that lengths compare as times do."""
    table, machine = report["tables"]["training"], report["machine"]
    n_columns = min(4, len(table["rows"]))
    n_rows = -(-len(table["rows"]) // n_columns)
    figure = Figure(figsize=(max(7, 2.9 * n_columns), 0.8 + 1.8 * n_rows), layout="constrained")
    figure.get_layout_engine().set(hspace=0.12, wspace=0.06)
    for index, row in enumerate(table["rows"], start=1):
        _panel(figure.add_subplot(n_rows, n_columns, index), row)
    title = "Training time in seconds, shorter is better"
    if mean := table["summary"].get("geometric_mean"):
        title += f"\nskdnn runs at {mean:.2f}× the fastest peer's speed (geometric mean)"
    figure.suptitle(title, fontsize=13)
    figure.supxlabel(f"{machine['cpu']}, cores: {machine['cores']}, float32", fontsize=9)
    return figure


def _panel(axes: Any, row: dict[str, Any]) -> None:
    systems = [system for system in COLOURS if system in row]
    seconds = [row[system] for system in systems]
    bars = axes.barh(systems, seconds, height=0.7, color=[COLOURS[system] for system in systems])
    axes.bar_label(bars, fmt="%.3g", padding=3, fontsize=9)
    ratio = f": {row['Speed-up']:.1f}×" if row["Speed-up"] else ""
    axes.set_title(row["Workload"] + ratio, loc="left", fontsize=11, fontweight="bold")
    axes.set(xticks=[], ylim=(len(COLOURS) - 0.5, -0.5))
    axes.margins(x=0.3)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.chart", description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON file")
    parser.add_argument("picture", type=Path, help="the PNG file to write")
    arguments = parser.parse_args()
    try:
        report = json.loads(arguments.results.read_text())
    except (OSError, ValueError) as error:
        parser.error(f"cannot read {arguments.results}: {error}")
    if "training" not in report.get("tables", {}):
        parser.error(f"{arguments.results} holds no results of the training suite")
    draw(report).savefig(arguments.picture, dpi=130)


if __name__ == "__main__":
    main()
