"""Pages without a browser, through Streamlit's AppTest."""

from making import ROOT
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest


def opened(folder, monkeypatch, page, state=()):
    monkeypatch.setenv("SLF_WORKSPACE", str(folder))
    monkeypatch.setattr("slf_app.ui.clusters.word_map.projection", lambda *_: None)
    # As on the real server, every page runs inside the shell.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    # The app has no components in other packages, and the search for them is slow.
    monkeypatch.setattr(
        BidiComponentManager, "discover_and_register_components", lambda *_, **__: 0
    )
    app = AppTest.from_file(ROOT / "app.py", default_timeout=200).run()
    for key, value in dict(state).items():
        app.session_state[key] = value
    return app.switch_page(f"pages/{page}.py").run()


def words_on(app):
    texts = [
        each.value
        for kind in ("markdown", "caption", "info", "success", "warning")
        for each in app.get(kind)
    ]
    labels = [each.label for kind in ("button", "selectbox") for each in app.get(kind)]
    headings = [" ".join(each.value.columns) for each in [*app.dataframe, *app.table]]
    return " ".join([*texts, *labels, *headings]).replace("\\", "").replace("\u2060", "")


def button(app, label):
    return next(each for each in app.button if each.label == label)


def click(app, label):
    return button(app, label).click().run()


def select_cell(app, table, row, column):
    """AppTest cannot click a table, but it can set what a click would."""
    app.session_state[table.key] = {"selection": {"cells": [(row, column)]}}
    return app.run()
