from skdnn._engine.memory import Capacity, Parameter

class Folding:
    def __init__(
        self,
        bias: Parameter,
        scales: Parameter,
        offsets: Parameter,
        means: Parameter,
        variances: Parameter,
        epsilon: float,
    ) -> None: ...
    def allocate(self, capacity: Capacity) -> None: ...
