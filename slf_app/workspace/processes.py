"""The processes that work beside the app."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

_LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)  # Windows has no niceness


def start_module(name: str, log: Path, *arguments: object) -> subprocess.Popen[bytes]:
    """Run one of this package's modules, from the very copy of the package that is running now."""
    paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as stream:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", name, *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(paths)},
        )


def give_way() -> None:
    """Let the pages and the runs have the processor first."""
    with suppress(psutil.AccessDenied):  # its priority is lower already
        psutil.Process().nice(_LOW_PRIORITY)


def leave_with_parent() -> None:
    me = psutil.Process()
    parent = me.ppid()

    def watch() -> None:
        while me.ppid() == parent:
            time.sleep(0.5)
        me.kill()

    threading.Thread(target=watch, daemon=True).start()
