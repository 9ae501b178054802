"""The app's background thread: it starts a worker process for each queued run in turn."""

import logging
import threading
from contextlib import suppress

from filelock import FileLock, Timeout

from slf_app.errors import in_words
from slf_app.workspace.processes import start_module
from slf_app.workspace.workspace import Workspace

_PAUSE_SECONDS = 0.3


class Supervisor(threading.Thread):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(name="supervisor", daemon=True)
        self._workspace, self._stopping = workspace, threading.Event()

    def run(self) -> None:
        while not self._stopping.wait(_PAUSE_SECONDS) and self._workspace.database.path.exists():
            try:
                # If two apps share the workspace, only one at a time starts workers.
                with suppress(Timeout), FileLock(self._workspace.folder / "queue.lock", timeout=0):
                    if run_id := self._workspace.runs.next_to_start():
                        self._see_through(run_id)
            except Exception as error:
                logging.warning("The queue is stalled: %s", in_words(error) or repr(error))
                self._stopping.wait(10 * _PAUSE_SECONDS)

    def _see_through(self, run_id: int) -> None:
        runs = self._workspace.runs
        worker = start_module(
            "slf_app.workspace.runs.worker", runs.log_path(run_id), self._workspace.folder, run_id
        )
        if worker.wait() > 0:
            runs.move(run_id, "queued", "failed", "The worker could not start. The log says why.")

    def stop(self) -> None:
        self._stopping.set()
