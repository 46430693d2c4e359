"""Turns a table of mixed columns into one matrix of numbers.

`tables` opens a container as columns, and `cells` and `spelling` say what one cell means. Each
column gets an encoding: a `Number`, a `Moment` or a `Category`. `learning` chooses them, and an
`Encoder` holds them.
"""

from skdnn._inputs.columns.category import Category
from skdnn._inputs.columns.encoder import Encoder
from skdnn._inputs.columns.learning import learn_encoder
from skdnn._inputs.columns.moment import Moment
from skdnn._inputs.columns.number import Number

__all__ = ["Category", "Encoder", "Moment", "Number", "learn_encoder"]
