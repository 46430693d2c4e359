"""What one call asks for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from skdnn._data.rows import Batch
from skdnn._inputs.samples import Reading
from skdnn._targets.base import Targets
from skdnn._training.body import Body


@dataclass(frozen=True)
class Job:
    params: Mapping[str, Any]  # checked, and in their plain forms; some may be "auto"
    task: type[Targets]
    reading: Reading
    training: Batch
    validation: Batch | None = None
    classes: Any = None
    groups: Any = None
    is_stream: bool = False  # one epoch, with no known end
    body: Body | None = None
