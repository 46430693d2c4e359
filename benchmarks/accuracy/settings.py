"""The options of an accuracy run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.harness.command import Selection


@dataclass(frozen=True)
class Settings(Selection):
    folder: Path
    seeds: int
    params: list[tuple[str, Any]]  # for skdnn
    validate: bool
    peers: Path | None  # in place of the project's file of peers' scores

    def caption(self, held_out: bool = True) -> str:
        """Says how a table was made, so that a tuning run cannot pass for the defaults."""
        sentences = [f"Seeds averaged: {self.seeds}."]
        if held_out:
            rows = "a held-out quarter of the training rows" if self.validate else "the test rows"
            sentences.append(f"Scored on {rows}.")
        return " ".join(sentences + self.changes())

    def changes(self) -> list[str]:
        changes = ", ".join(f"{name}={value!r}" for name, value in self.params)
        return [f"skdnn ran with `{changes}`."] if changes else []
