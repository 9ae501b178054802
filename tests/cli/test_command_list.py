"""`slf --help` lists the commands without loading them."""

import pytest
from making import slf
from test_command_line import imported_by

from slf_app.cli import COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_every_listed_command_is_there(name):
    """Each has arguments, which its stand-in in the list has not."""
    assert f"  {name} " in slf("--help").stdout
    assert not slf(name, "--help").stdout.splitlines()[0].endswith("[OPTIONS]")


def test_the_list_needs_no_options():
    modules = imported_by("from slf_app.cli import main; main(['--help'])")
    assert "click" in modules and not modules & {"pydantic", "tqdm"}
