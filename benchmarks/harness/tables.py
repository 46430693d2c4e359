"""Results as rows of plain values, for Markdown and for JSON."""

from dataclasses import dataclass, field
from typing import Any

SECONDS = "{:.3f} s"
RATIO = "{:.2f}×"
FINE_RATIO = "{:.3f}×"
MEGABYTES = "{:.1f} MB"
LOSS = "{:.4f}"
TEXT = "{}"


@dataclass
class Table:
    name: str  # the key in the JSON file
    title: str
    formats: dict[str, str]  # column → format of its cells; other keys of a row go to JSON only
    rows: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    summary: dict[str, Any] = field(default_factory=dict)

    def markdown(self) -> str:
        columns = [
            self._column(heading)
            for heading in self.formats
            if any(row.get(heading) is not None for row in self.rows)
        ]
        lines = ["| " + " | ".join(cells) + " |" for cells in zip(*columns, strict=True)]
        return "\n\n".join([f"## {self.title}", "\n".join(lines), *self.notes]) + "\n"

    def _column(self, heading: str) -> list[str]:
        style = self.formats[heading]
        cells = [
            "" if row.get(heading) is None else style.format(row[heading]) for row in self.rows
        ]
        width = max(3, len(heading), *map(len, cells))
        pad, rule_end = (str.ljust, "-") if style == TEXT else (str.rjust, ":")
        return [pad(cell, width) for cell in [heading, "-" * (width - 1) + rule_end, *cells]]
