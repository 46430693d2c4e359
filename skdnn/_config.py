"""Reports how skdnn runs on this machine."""

from skdnn._engine import machine
from skdnn._plan.threads import default_threads
from skdnn._version import __version__


def show_config() -> None:
    """Print the instruction set in use and the default number of threads.

    Set the environment variable ``SKDNN_ISA`` to ``baseline``, ``avx2`` or ``avx512`` before the
    import to force an instruction set.
    """
    print(f"skdnn {__version__}")
    print(f"instruction set: {machine.active.name}")
    print(f"bfloat16: {'yes' if machine.active.has_bfloat16 else 'no'}")
    print(f"threads: {default_threads()}")
