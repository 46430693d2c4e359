import numpy as np

class Box:
    def __init__(self, low: np.ndarray, high: np.ndarray) -> None: ...
