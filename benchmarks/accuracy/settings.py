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

    def caption(self, held_out: bool = True) -> str:
        """Says how a table was made, so that a tuning run cannot pass for the defaults."""
        sentences = [f"Seeds averaged: {self.seeds}."]
        if held_out:
            rows = "a held-out quarter of the training rows" if self.validate else "the test rows"
            sentences.append(f"Scored on {rows}.")
        if self.params:
            changes = ", ".join(f"{name}={value!r}" for name, value in self.params)
            sentences.append(f"skdnn ran with `{changes}`.")
        return " ".join(sentences)
