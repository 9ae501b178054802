"""Opening the app."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from slf_app.files import app_folder

_ON_NETWORK = (
    "is on a network drive, where the workspace's database can be damaged. "
    "Move it to a disk of this computer, and name it with --workspace."
)


def hand_over(command: list[str], environment: dict[str, str]) -> None:
    """Windows cannot replace a process: exec would return to the prompt and leave the app running,
    out of reach of Ctrl+C. There the app is a child, which gets the key press too."""
    if sys.platform != "win32":
        os.execve(command[0], command, environment)
    with subprocess.Popen(command, env=environment) as app, suppress(KeyboardInterrupt):
        app.wait()
    sys.exit(app.wait())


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
    hand_over(command, {**os.environ, "SLF_WORKSPACE": str(folder)})
