"""Picks the kernels that this processor can run."""

import importlib
import os
import time
from concurrent.futures import ThreadPoolExecutor

from skdnn._engine cimport system


def supported_names():
    """The instruction sets that this processor has, best last."""
    present = {"baseline": True, "avx2": system.has_avx2(), "avx512": system.has_avx512()}
    return [name for name in present if present[name]]


cdef class InstructionSet:
    """One build of the kernels."""

    def __init__(self, name):
        # Importing a variant already runs its instructions, so the check comes first.
        if name not in supported_names():
            raise RuntimeError(
                f"SKDNN_ISA asks for {name!r}, but this processor supports only "
                f"{', '.join(supported_names())}."
            )
        module = importlib.import_module(f"skdnn._engine.kernels.{name}")
        self.name = name
        self.kernels = <const Kernels*><size_t>module.table_address()
        self.lanes = self.kernels.lanes
        self.has_bfloat16 = name == "avx512" and system.has_bfloat16()
        self.has_spare_adders = name == "avx512" and system.is_amd()

    def stride(self, Py_ssize_t width):
        """The floats that a row of this width takes in memory."""
        cdef Py_ssize_t padded = (width + self.lanes - 1) // self.lanes * self.lanes
        # Rows a large power of two apart would compete for the same few sets of the cache.
        return padded + self.lanes if padded % 128 == 0 else padded


# New models take this one and keep it.
active = InstructionSet(os.environ.get("SKDNN_ISA") or supported_names().pop())


def _count_operations(InstructionSet instruction_set):
    cdef double operations
    with nogil:
        operations = instruction_set.kernels.exercise_multipliers(10_000_000)
    return operations


def multiply_add_rate(n_threads):
    """Measure the float32 operations a second that no product can exceed."""
    with ThreadPoolExecutor(n_threads) as pool:
        start = time.perf_counter()
        operations = sum(pool.map(_count_operations, [active] * n_threads))
        return operations / (time.perf_counter() - start)
