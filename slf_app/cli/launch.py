"""Opening the app."""

import os
import sys
from pathlib import Path

from slf_app.files import app_folder

_ON_NETWORK = (
    "is on a network drive, where the workspace's database can be damaged. "
    "Move it to a disk of this computer, and name it with --workspace."
)


def launch(port: int | None, workspace: Path | None) -> None:
    from slf_app.workspace.disks import is_on_network
    from slf_app.workspace.workspace import Workspace, default_folder

    folder = (workspace or default_folder()).resolve()
    if is_on_network(folder):
        print(f"Warning: {folder} {_ON_NETWORK}", file=sys.stderr)
    Workspace(folder)  # a damaged or newer workspace is refused here, in the terminal
    print(f"Workspace: {folder}", file=sys.stderr, flush=True)
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(app_folder() / "app.py")]
    # On the command line, so that no other Streamlit setting can open the app to the network.
    command += ["--server.address=127.0.0.1", *([f"--server.port={port}"] if port else [])]
    os.execve(sys.executable, command, {**os.environ, "SLF_WORKSPACE": str(folder)})
