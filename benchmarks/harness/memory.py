"""Peak resident memory of one call, from Linux's accounts, so that native allocations count."""

import ctypes
import gc
from collections.abc import Callable
from pathlib import Path


def peak_extra_megabytes(run: Callable[[], object]) -> float:
    gc.collect()
    # Freed pages that the allocator still holds would be reused without showing as growth.
    libc = ctypes.CDLL(None)
    if hasattr(libc, "malloc_trim"):
        libc.malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = _status_bytes("VmRSS")
    run()
    return max(0, _status_bytes("VmHWM") - before) / 1e6


def _status_bytes(key: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(key + ":"))
