from collections.abc import Sequence

from skdnn._engine.team import Team
from skdnn._engine.trainer import Trainer

def train_side_by_side(team: Team, trainers: Sequence[Trainer]) -> None: ...
