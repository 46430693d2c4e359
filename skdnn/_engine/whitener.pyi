from skdnn._engine.memory import Capacity, Parameter

class Whitener:
    def __init__(self, weights: Parameter, capacity: Capacity) -> None: ...
