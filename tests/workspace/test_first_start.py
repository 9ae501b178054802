"""What the app does as it starts."""

import subprocess
import sys
import threading
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
import streamlit as st
from making import SAMPLE, slf
from paging import opened, words_on
from serving import wait_for

from slf_app.errors import InputError
from slf_app.workspace import warming

FIRST_MODEL = """
import gc, pathlib, sys
import slf_app
from numba.core.registry import CPUDispatcher
from slf_app.workspace import warming

def loaded():
    kernels = [each for each in gc.get_objects() if issubclass(type(each), CPUDispatcher)]
    return {(each.__name__, types) for each in kernels for types in each.signatures}

cache, sample = map(pathlib.Path, sys.argv[1:])
warming._exercise_kernels(cache)
warmed = loaded()
model = slf_app.train(sample / "train.conll", unlabeled=sample / "raw.txt.gz", folds=1, rounds=1)
model.tag("Ada Quill left Oslo.")
print(len(warmed), *(name for name, _ in loaded() - warmed))
"""


def test_the_first_start_compiles_and_says_so_and_the_second_does_not(
    workspace, monkeypatch, tmp_path
):
    st.cache_resource.clear()
    monkeypatch.setenv("SLF_CACHE", str(tmp_path))
    monkeypatch.delenv("SLF_WARM_UP", raising=False)
    started, compiled = [], threading.Event()

    def start_module(name, *_):
        started.append(name)
        return SimpleNamespace(wait=lambda: int(not compiled.wait(60)))

    monkeypatch.setattr(warming, "start_module", start_module)
    monkeypatch.setattr(warming.projections, "projection", lambda *_: started.append("UMAP") or [])
    monkeypatch.setattr("slf_app.ui.state.warm_up", lambda: first)
    (first := warming.WarmUp(workspace)).start()
    wait_for(lambda: started)
    app = opened(workspace.folder, monkeypatch, "corpora")
    assert "compiling the taggers" in words_on(app)
    compiled.set()
    first.join()
    assert "compiling" not in words_on(app.run())
    warming.WarmUp(workspace).run()
    assert started == ["slf_app.workspace.warming", "UMAP"]


def test_after_the_warm_up_a_first_model_needs_no_other_kernel(cache):
    """In a process of its own, where no other test has loaded any."""
    command = [sys.executable, "-c", FIRST_MODEL, cache, SAMPLE]
    warmed, *late = subprocess.check_output(command, text=True).splitlines()[-1].split()
    assert int(warmed) > 20 and not late


def test_a_umap_that_crashes_is_not_started_again_and_again(tmp_path, monkeypatch):
    crash = [sys.executable, "-c", "raise SystemExit(3)"]
    monkeypatch.setattr(warming.projections, "start_module", lambda *_: subprocess.Popen(crash))
    with pytest.raises(InputError, match="UMAP has stopped"):
        wait_for(lambda: warming.projections.projection(tmp_path, np.eye(40)), 60)


@pytest.mark.parametrize(("file_system", "warns"), [("nfs4", True), ("ext4", False)])
def test_a_workspace_on_a_network_drive_gets_a_warning(tmp_path, monkeypatch, file_system, warns):
    disks = [
        SimpleNamespace(mountpoint=place, fstype=kind, opts="rw")
        for place, kind in ((tmp_path.anchor, "cifs"), (str(tmp_path), file_system))
    ]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: disks)
    monkeypatch.setattr(import_module("slf_app.cli.launch"), "hand_over", lambda *_: None)
    assert ("network drive" in slf("--workspace", tmp_path / "work").stderr) == warns
