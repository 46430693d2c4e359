"""Turns a table of mixed columns into one matrix of numbers.

`tables` opens a container as columns, and `cells` and `spelling` say what one cell means. Each
column gets an encoding: a `Number`, a `Moment` or a `Category`. `learning` chooses them, and an
`Encoder` holds them.
"""

from skdnn._data.columns.category import Category
from skdnn._data.columns.encoder import Encoder
from skdnn._data.columns.learning import learn_encoder
from skdnn._data.columns.moment import Moment
from skdnn._data.columns.number import Number

__all__ = ["Category", "Encoder", "Moment", "Number", "learn_encoder"]
