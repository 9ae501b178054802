"""Compiling ahead, once for each installation, so that nobody waits for it later. The kernels and
UMAP keep their compiled code on disk."""

import os
import sys
import tempfile
import threading
import time
from pathlib import Path

import numba
import numpy as np

from slf_app.errors import InputError
from slf_app.files import app_folder, user_cache
from slf_app.formats.reader import read_corpus
from slf_app.model.warming import warm_up
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile, digest
from slf_app.training.data import Data
from slf_app.training.loop import Training
from slf_app.training.preparation import Resources
from slf_app.workspace import projections
from slf_app.workspace.processes import give_way, leave_with_parent, start_module
from slf_app.workspace.workspace import Workspace

KERNELS, MAP = "the taggers", "the map of words"
_PAUSE_SECONDS = 1


def _stamp(step: str) -> Path:
    installed = Path(__file__).stat().st_mtime_ns
    installation = digest(numba.__version__, sys.executable, __file__, installed, step)
    return user_cache() / "compiled" / installation


class WarmUp(threading.Thread):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(name="warm-up", daemon=True)
        self._workspace = workspace
        self.step: str | None = None
        """What is being compiled now."""

    def run(self) -> None:
        if os.environ.get("SLF_WARM_UP") == "0":
            return
        try:
            for step, succeeds in ((KERNELS, self._compile_kernels), (MAP, self._compile_umap)):
                if not (stamp := _stamp(step)).exists():
                    self.step = step
                    if succeeds():
                        stamp.parent.mkdir(parents=True, exist_ok=True)
                        stamp.touch()
        except (InputError, OSError):
            pass  # it is compiled when it is needed instead, and a fault is shown then
        finally:
            self.step = None

    def _compile_kernels(self) -> bool:
        return start_module(__name__, self._workspace.cache / "warm-up.txt").wait() == 0

    def _compile_umap(self) -> bool:
        while any(run.is_active for run in self._workspace.runs.all()):
            time.sleep(_PAUSE_SECONDS)
        points = np.random.default_rng().random((100, 8), np.float32)
        while projections.projection(self._workspace.cache, points) is None:
            time.sleep(_PAUSE_SECONDS)
        return True


def _exercise_kernels(cache: Path) -> None:
    """In the order in which a new user meets them."""
    folder = app_folder() / "sample_data"
    data = Data(read_corpus(folder / "train.conll").corpus, raw=[RawFile(folder / "raw.txt.gz")])
    for method in ("supervised", "slf", "recommended"):
        options = TrainOptions(method=method, folds=1, rounds=1)
        training = Training(data, options, Resources(cache))
        best = training.run(print)
        training.scorer.trade_off(best.rounds)
        warm_up(training.model(best))


if __name__ == "__main__":
    give_way()
    leave_with_parent()
    with tempfile.TemporaryDirectory() as scratch:
        _exercise_kernels(Path(scratch))
