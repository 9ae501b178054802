"""A workspace: one folder that holds everything the app knows."""

import os
import sqlite3
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import platformdirs

from slf_app.errors import InputError, quote
from slf_app.options.training import TrainOptions
from slf_app.workspace import colours
from slf_app.workspace.annotating import exports, history
from slf_app.workspace.annotating.annotations import Annotations
from slf_app.workspace.annotating.answers import OWNER
from slf_app.workspace.annotating.settings import Project
from slf_app.workspace.corpora import Corpora, Summary, Version
from slf_app.workspace.database import Database
from slf_app.workspace.packing import parsed
from slf_app.workspace.runs.outputs import Outputs
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.runs.store import Runs


def default_folder() -> Path:
    return Path(os.environ.get("SLF_WORKSPACE") or platformdirs.user_data_path("slf-workbench"))


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.cache = self.folder / "cache"
        self.database = Database(self.folder / "workspace.sqlite")
        self.corpora = Corpora(self.database, self.folder)
        self.runs = Runs(self.database, self.folder)
        self.outputs = Outputs(self.database, self.runs, self.cache)
        with self.database.reading() as connection:
            underived = history.underived(connection)
        for corpus_id in underived:
            with self.database.writing() as connection:
                history.derive_all(connection, corpus_id)

    def annotations(self, corpus_id: int, annotator: int = OWNER) -> Annotations:
        return Annotations(self.database, corpus_id, annotator)

    def version(self, corpus_id: int) -> Version:
        """The corpus as it is now, with all that has been accepted in the annotator."""
        if self.corpora.latest(corpus_id).revision < self.corpora.get(corpus_id).revision:
            exports.store_version(self.annotations(corpus_id))
        return self.corpora.latest(corpus_id)

    def colours(self) -> dict[str, str]:
        """A label gets its colour when it is first seen, and keeps it."""
        known = dict(map(tuple, self.database.rows("SELECT label, colour FROM colours")))
        summaries = self.database.rows("SELECT summary FROM versions ORDER BY id")
        projects = self.database.rows("SELECT project FROM corpora WHERE project IS NOT NULL")
        label_sets = [
            *([label.name for label in parsed(Project, row[0]).labels] for row in projects),
            *(list(parsed(Summary, row[0]).labels) for row in summaries),
        ]
        if new := colours.assign(label_sets, known):
            with suppress(sqlite3.OperationalError):  # on a full disk, pages must still be drawn
                self.set_colours(new)
        return known | new

    def set_colours(self, chosen: Mapping[str, str]) -> None:
        with self.database.writing() as connection:
            connection.executemany("INSERT OR REPLACE INTO colours VALUES (?, ?)", chosen.items())

    def launch(self, name: str, options: TrainOptions, inputs: Inputs) -> int:
        labelled = inputs.labelled()
        if not (inputs.train or inputs.silver or options.labeller):
            raise InputError("There is nothing to learn from. Choose labelled data, or a labeller.")
        gold = [each for key, each in labelled.items() if key != "silver"]
        if len(set(gold)) < len(gold):
            raise InputError(
                "One corpus has two roles, which would flatter the scores. "
                "Split it on the Corpora page."
            )
        for each in inputs.raw:
            self.corpora.file(each)  # it may have moved
        versions = {key: self.version(each) for key, each in labelled.items()}
        for version in versions.values():
            if not version.summary.labels:
                raise InputError(
                    f"{quote(self.corpora.get(version.corpus).name)} has no spans yet. "
                    "Label some first."
                )
        pinned = inputs.model_copy(
            update={"versions": {role: each.id for role, each in versions.items()}}
        )
        return self.runs.add(name, options, pinned)
