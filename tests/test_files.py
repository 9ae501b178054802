"""Nothing is left half written, and nothing becomes more open than it was."""

import os
import signal
import stat
import subprocess
import sys
import time

import pytest
from clinic import weak_model
from making import save, slf

from slf_app.errors import InputError
from slf_app.files import replacing, replacing_files

SLF = [sys.executable, "-m", "slf_app.cli"]


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    weak_model().save(path := tmp_path_factory.mktemp("model") / "notes.slf")
    return path


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_keeps_its_mode_and_its_draft_has_it_too(tmp_path, mode):
    (path := save(tmp_path / "out" / "a.txt", "old")).chmod(mode)
    with replacing(path):
        assert {mode_of(each) for each in path.parent.iterdir()} == {mode}
    with replacing_files(path.parent) as create, create("a.txt") as stream:
        stream.write(b"new")
    assert (contents(path.parent), mode_of(path)) == ({"a.txt": b"new"}, mode)


@pytest.mark.parametrize("before", [{}, {"out/a.txt": b"old", "out/other.txt": b"theirs"}])
def test_a_run_that_fails_half_way_leaves_the_folder_as_it_was(tmp_path, model_path, before):
    notes = save(tmp_path / "notes", {"a.txt": "Dr Kelo Darby", "b.jsonl": '{"text": "cut'})
    (home := save(tmp_path / "home", before)).mkdir(exist_ok=True)
    assert "b.jsonl" in slf("redact", model_path, notes, "-o", home / "out", fails=True).output
    assert contents(home) == before
    assert (home / "out").exists() == bool(before)


def test_two_files_of_one_name_are_refused(tmp_path):
    with (
        pytest.raises(InputError, match="both be written"),
        replacing_files(tmp_path / "out") as create,
    ):
        for _ in range(2):
            with create("a.txt"):
                pass
    assert not list(tmp_path.iterdir())


def test_termination_leaves_no_draft(tmp_path, model_path):
    source = save(tmp_path / "in.txt", "Seen by Dr Kelo Darby.\n\n" * 1_000_000)
    (out := tmp_path / "out").mkdir()
    with subprocess.Popen([*SLF, "tag", model_path, source, "-o", out / "a.jsonl"]) as process:
        while not any(out.iterdir()) and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
    assert (process.returncode, list(out.iterdir())) == (128 + signal.SIGTERM, [])


def test_redirected_output_is_utf_8_whatever_the_code_page(tmp_path):
    gold = save(tmp_path / "gold.conll", "Ada\tB-人名\nleft\tO\n.\tO\n\n")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*SLF, "evaluate", gold, gold], env=environment, capture_output=True)
    assert "人名" in done.stdout.decode(), done.stderr
