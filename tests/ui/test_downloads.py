"""Public corpora and encoders, fetched from a stand-in on this computer."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import streamlit as st
from making import SAMPLE
from paging import click, opened, words_on
from tiny_encoder import save_tiny_encoder

from slf_app.options.training import TrainOptions
from slf_app.workspace import catalogue
from slf_app.workspace.runs.records import Inputs

_WORK = """import pathlib, sys
from slf_app.workspace.runs.worker import Workspace, work
workspace = Workspace(pathlib.Path(sys.argv[1]))
for run in workspace.runs.all():
    work(workspace, run.id)
"""


class StandIn(BaseHTTPRequestHandler):
    """Serves `server.files`, in which a number is a status to fail with."""

    def do_HEAD(self):
        found = self.server.files.get(self.path.split("?")[0], 404)
        body = b"" if isinstance(found, int) else found
        self.send_response(found if isinstance(found, int) else 200)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("X-Repo-Commit", "1" * 40)
        if found == 404:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


@pytest.fixture
def server(monkeypatch, tmp_path):
    st.cache_resource.clear()
    monkeypatch.setattr("slf_app.ui.state.Supervisor.run", lambda _: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.files, server.url = {}, f"http://127.0.0.1:{server.server_port}"
        for name in [name for name in os.environ if name.startswith("HF_")]:
            monkeypatch.delenv(name)
        # As the proxy too, so that no request can leave this computer.
        settings = dict.fromkeys(("HF_ENDPOINT", "http_proxy", "https_proxy"), server.url)
        settings |= {"no_proxy": "127.0.0.1", "HF_HOME": tmp_path, "SLF_CACHE": tmp_path}
        for name, value in settings.items():
            monkeypatch.setenv(name, str(value))
            monkeypatch.setenv(name.upper(), str(value))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_public_corpus_comes_whole_or_not_at_all(server, workspace, monkeypatch):
    content = {split: (SAMPLE / f"{split}.conll").read_bytes() for split in ("train", "test")}
    files = {
        split: (f"{server.url}/{split}", hashlib.sha256(each).hexdigest())
        for split, each in content.items()
    }
    entry = catalogue.PublicCorpus("Toy", "CC0", "Its makers", files)
    monkeypatch.setattr(catalogue, "catalogue", lambda: [entry])
    app = opened(workspace.folder, monkeypatch, "corpora", {"corpora_section": "Public corpora"})
    server.files["/train"] = content["train"]
    for fault, cause in ((503, "cannot be reached"), (content["test"][:99], "checksum differs")):
        server.files["/test"] = fault
        assert cause in click(app, "Download").error[0].value and not workspace.corpora.all()
    server.files["/test"] = content["test"]
    click(app, "Try with 500 labelled sentences")
    assert [each.name for each in workspace.corpora.all()] == ["Toy, train", "Toy, test"]
    assert [(run.inputs.train, run.inputs.test) for run in workspace.runs.all()] == [(1, 2)] * 2


def test_a_failing_hub_is_named_on_the_runs_card(server, workspace, example, monkeypatch, tmp_path):
    (train,) = workspace.corpora.add({"train": example.train})
    encoder = Path(save_tiny_encoder(tmp_path / "encoder"))
    for name, refused in {"down": "config", "cut": "model", "whole": "nothing"}.items():
        for path in encoder.iterdir():
            content = 403 if path.stem == refused else path.read_bytes()
            server.files[f"/toy/{name}/resolve/main/{path.name}"] = content
            server.files[f"/toy/{name}/resolve/{'1' * 40}/{path.name}"] = content
        server.files[f"/api/models/toy/{name}/tree/main"] = b"[]"
        options = TrainOptions(method="supervised", folds=0, sentences=20, tuning_epochs=1)
        options = options.but(learner="transformer", pretrained=f"toy/{name}")
        workspace.launch(name, options, Inputs(train=train))
    # The hub's address is read once, as its library is imported.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    subprocess.run([sys.executable, "-c", _WORK, workspace.folder], check=True)
    down, cut, whole = workspace.runs.all()
    assert [run.status for run in (down, cut, whole)] == ["failed", "failed", "finished"]
    assert "connection" in down.cause and "connection" in cut.cause
    app = opened(workspace.folder, monkeypatch, "train")
    assert len(app.error) == 2 and "Try again" in words_on(app)
