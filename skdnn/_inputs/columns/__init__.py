"""Turns a table of mixed columns into one matrix of numbers.

`tables` opens a container as columns, and `cells` and `spelling` say what one cell means. `kinds`
has a class for each way to read a column. `learning` chooses among them, `cross_fitting` teaches
those that need the targets, and an `Encoder` holds the result.
"""

from skdnn._inputs.columns.encoder import Encoder

__all__ = ["Encoder"]
