import subprocess
import sys

import pytest
from making import SAMPLE, slf

AFTER_WARMING = """
import gc, shlex, sys
from numba.core.registry import CPUDispatcher
from slf_app.cli import main

def loaded_after(*lines):
    for line in lines:
        main(shlex.split(line), standalone_mode=False)
    kernels = [each for each in gc.get_objects() if issubclass(type(each), CPUDispatcher)]
    return {(each.__name__, types) for each in kernels for types in each.signatures}

warmed = loaded_after("warm model.slf")
print(bool(warmed), *(name for name, _ in loaded_after(*sys.argv[1:]) - warmed))
"""
USES = [
    f"{command} model.slf {source} -o {target} {flags}"
    for source in ("note.txt", "note.conll")
    for command, target, flags in [
        ("tag", "out.conll", ""),
        ("tag", "out.jsonl", ""),
        ("redact", f"hidden-{source}", ""),
        ("redact", f"hidden-{source}", "--coverage 0.95"),
        ("redact", f"hidden-{source}", "--common-rules"),
        ("redact", f"hidden-{source}", "--common-rules --coverage 0.95"),
    ]
]


@pytest.mark.parametrize(
    "rules", [[], ["--rules", SAMPLE / "clinic/rules.csv"]], ids=["plain", "rules"]
)
def test_after_warming_no_command_needs_another_kernel(rules, tmp_path, monkeypatch):
    """In a process of its own, where no other test has loaded any."""
    monkeypatch.chdir(tmp_path)
    labelled = SAMPLE / "clinic/labelled.jsonl"
    slf("train", labelled, "--method", "supervised", "--folds", "2", *rules, "-o", "model.slf")
    (tmp_path / "note.txt").write_bytes((SAMPLE / "clinic/notes/02.txt").read_bytes())
    slf("tag", "model.slf", "note.txt", "-o", "note.conll")
    command = [sys.executable, "-c", AFTER_WARMING, *USES]
    assert subprocess.check_output(command, text=True).split() == ["True"]
