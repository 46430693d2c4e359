from typing import Final

class InstructionSet:
    name: Final[str]
    lanes: Final[int]
    has_bfloat16: Final[bool]
    has_spare_adders: bool
    def __init__(self, name: str) -> None: ...
    def stride(self, width: int) -> int: ...

active: InstructionSet

def supported_names() -> list[str]: ...
def multiply_add_rate(n_threads: int) -> float: ...
