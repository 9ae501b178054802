"""Opening the app."""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from slf_app.errors import InputError, require_library
from slf_app.files import app_folder
from slf_app.terminal import say
from slf_app.workspace import team_address

_USUAL_PORT = 8501
_ONLY_HERE = (
    "Only this computer can reach the app. For colleagues elsewhere, put a TLS proxy before it and "
    "give its address with --url; or, on a network that you trust, add --host 0.0.0.0."
)
_UNENCRYPTED = (
    "Warning: the app listens on the network without encryption, so whoever can read the traffic "
    "gets the texts and the links. A TLS proxy on this computer avoids that, and needs no --host."
)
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


def _team_url(host: str, port: int, url: str | None) -> str:
    from slf_app.server.access import is_loopback

    name = socket.gethostname() if host in ("0.0.0.0", "::") else host
    found = team_address.checked(url or f"http://{f'[{name}]' if ':' in name else name}:{port}")
    if not is_loopback(host):
        say(_UNENCRYPTED)
    elif url is None:
        say(_ONLY_HERE)
    return found


def _team_settings(url: str) -> dict[str, object]:
    header = team_address.HOLDER_HEADER
    return {
        "server.trustedUserHeaders": json.dumps({header: header}),
        "server.allowedHosts": "*",  # no other host's page gets the cookie
        "server.corsAllowedOrigins": url,
        "server.baseUrlPath": "",
        "server.headless": "true",
        "client.showErrorDetails": "none",
        "logger.hideWelcomeMessage": "true",
    }


def launch(
    port: int | None, workspace: Path | None, team: bool, host: str | None, url: str | None
) -> None:
    require_library("streamlit", "The app")
    from slf_app.workspace.database import is_on_network
    from slf_app.workspace.workspace import Workspace, default_folder

    if (host or url) and not team:
        raise InputError("--host and --url need --team: without it the app has no login.")
    host, folder = host or "127.0.0.1", (workspace or default_folder()).resolve()
    # On the command line, so that no other Streamlit setting can open the app to the network.
    settings: dict[str, object] = {"server.address": host}
    environment = {**os.environ, "SLF_WORKSPACE": str(folder)}
    environment.pop(team_address.VARIABLE, None)
    if team:
        port = port or _USUAL_PORT  # the links name it, so Streamlit must not look for a free one
        environment[team_address.VARIABLE] = url = _team_url(host, port, url)
        settings |= _team_settings(url)
    if port:
        settings["server.port"] = port
    if is_on_network(folder):
        print(f"Warning: {folder} {_ON_NETWORK}", file=sys.stderr)
    Workspace(folder)  # a damaged or newer workspace is refused here, in the terminal
    print(f"Workspace: {folder}", file=sys.stderr, flush=True)
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(app_folder() / "app.py")]
    hand_over(command + [f"--{name}={value}" for name, value in settings.items()], environment)
