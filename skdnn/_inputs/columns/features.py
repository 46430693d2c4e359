"""What the later steps need to know about one encoded column."""

from typing import NamedTuple


class Feature(NamedTuple):
    suffix: str  # follows the name of the user's column
    is_one_hot: bool = False
