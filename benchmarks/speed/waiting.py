"""How long the command line takes to answer, from the start of its process to the end."""

import os
import subprocess
import sys
import tempfile

from benchmarks.bench import Bench, table
from benchmarks.processes import best_time
from benchmarks.speed.models import path_of


def _seconds(arguments: list[str], repeats: int, **environment: str) -> float:
    command, variables = [sys.executable, "-m", "slf_app.cli", *arguments], os.environ | environment
    return best_time(
        lambda: subprocess.run(command, check=True, capture_output=True, env=variables), repeats
    )


def measured(bench: Bench) -> str:
    model, text = path_of(bench, "default"), path_of(bench, "short.txt")
    text.write_text(" ".join(bench.corpus("spanish", "test").sentences[0].tokens), "utf-8")
    tag = ["tag", str(model), str(text)]
    with tempfile.TemporaryDirectory() as empty:
        rows = [
            ["`slf --help`", _seconds(["--help"], 5)],
            ["`slf tag` on one sentence", _seconds(tag, 5)],
            ["the same, the first time after installing", _seconds(tag, 1, NUMBA_CACHE_DIR=empty)],
        ]
    size = f"That model, the default, has {model.stat().st_size / 1e6:.1f} MB."
    return f"{table(['command', 'seconds'], rows, 2)}\n\n{size}"
