"""UMAP, in a process of its own: it compiles for a minute, and can abort a threaded process.
Results are cached by the content of the vectors."""

import io
import subprocess
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from slf_app.errors import InputError
from slf_app.files import write_whole
from slf_app.raw.shards import digest
from slf_app.workspace.processes import give_way, leave_with_parent, start_module

_IDLE_SECONDS = 300  # a warm process answers far sooner than a new one
_servers: dict[Path, subprocess.Popen[bytes]] = {}


def _save(path: Path, array: np.ndarray) -> None:
    buffer = io.BytesIO()
    np.save(buffer, array)
    write_whole(path, buffer.getvalue())


def projection(cache: Path, vectors: np.ndarray) -> np.ndarray | None:
    """Two coordinates for each row, or None while they are being computed."""
    folder = cache / "maps"
    stem = folder / digest(vectors.shape, vectors.tobytes())
    if stem.with_suffix(".map").exists():
        return np.load(stem.with_suffix(".map"))
    if stem.with_suffix(".failed").exists():
        raise InputError(f"UMAP failed on these words. {folder / 'log.txt'} says why.")
    folder.mkdir(parents=True, exist_ok=True)
    if not stem.with_suffix(".wanted").exists():
        _save(stem.with_suffix(".wanted"), vectors)
    if folder not in _servers or _servers[folder].poll() == 0:
        _servers[folder] = start_module(__name__, folder / "log.txt", folder)
    elif _servers[folder].returncode:
        raise InputError(
            f"UMAP has stopped. {folder / 'log.txt'} says why. Restart the app to try again."
        )
    return None


def _project(wanted: Path) -> None:
    from umap import UMAP

    vectors = np.load(wanted)
    try:
        mapper = UMAP(
            n_neighbors=min(20, len(vectors) - 1), min_dist=0.4, init="pca", random_state=0
        )
        _save(wanted.with_suffix(".map"), mapper.fit_transform(vectors))
    except ValueError as error:
        print(error)
        wanted.with_suffix(".failed").touch()
    wanted.unlink()


def _serve(folder: Path) -> None:
    with (
        suppress(Timeout),
        FileLock(folder / "busy.lock", timeout=_IDLE_SECONDS),
        warnings.catch_warnings(action="ignore"),
    ):
        last = time.monotonic()
        while time.monotonic() - last < _IDLE_SECONDS:
            if waiting := list(folder.glob("*.wanted")):
                _project(max(waiting, key=lambda path: path.stat().st_mtime))
                last = time.monotonic()
            time.sleep(0.2)


if __name__ == "__main__":
    give_way()
    leave_with_parent()
    _serve(Path(sys.argv[1]))
