"""Stands in for the ziglang package under wine, and calls the same release's Linux build.

zig's Windows build needs file locks and path queries that wine 8 lacks.
"""

import _winapi
import os
import re
import shlex
import sys
import tempfile
import time
from pathlib import Path


def for_linux(argument: object) -> str:
    return shlex.quote(re.sub(r"[Zz]:(?=[\\/])", "", str(argument)).replace("\\", "/"))


with tempfile.TemporaryDirectory(dir="build") as folder:
    script, log, status = (Path(folder, name) for name in ("script", "log", "status"))
    command = " ".join(map(for_linux, [os.environ["LINUX_ZIG"], *sys.argv[1:]]))
    script.write_bytes(f"{command} >{for_linux(log)} 2>&1; echo $? >{for_linux(status)}".encode())
    # wine can start a Linux program, but gives no handle with which to wait for it.
    _winapi.CreateProcess(None, f"/bin/sh {script.as_posix()}", None, None, 0, 0, None, None, None)
    while not (status.exists() and status.read_text()):
        time.sleep(0.2)
    sys.stderr.buffer.write(log.read_bytes())
    sys.exit(int(status.read_text()))
