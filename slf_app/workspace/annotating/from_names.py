"""A project that starts from a few names: their draft, and the tagger that is made from them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from slf_app import stored
from slf_app.documents.edits import words_of
from slf_app.documents.spans import wording
from slf_app.errors import InputError, quote
from slf_app.files import write_whole
from slf_app.formats.word_lists import MOST_LISTS, WordLists
from slf_app.model.pipeline import Pipeline
from slf_app.training.from_names import Bootstrap
from slf_app.workspace.annotating import projects
from slf_app.workspace.annotating.annotations import Item
from slf_app.workspace.annotating.settings import Label, Project
from slf_app.workspace.annotating.suggestions import Suggester, Suggestions
from slf_app.workspace.workspace import Workspace

STARTER_SENTENCES = 50
"""From so many accepted sentences on, the model that learns from them takes over."""


class Draft(BaseModel, frozen=True):
    """As it is typed."""

    names: str = ""
    """A line for each label: the label, a colon, and names with commas between them."""
    struck: str = ""

    def lists(self) -> WordLists:
        lists: WordLists = {}
        spellings: dict[str, str] = {}
        for line in filter(str.strip, self.names.splitlines()):
            label, _, names = map(str.strip, line.partition(":"))
            if not (label and _items(names)):
                raise InputError(
                    f"{quote(line)} is not a label with its names. Write it as “Place: Oslo, Lima”."
                )
            lists.setdefault(spellings.setdefault(label.casefold(), label), []).extend(
                _items(names)
            )
        if len(lists) > MOST_LISTS:
            raise InputError(f"There are {len(lists):,} labels. Give at most {MOST_LISTS}.")
        return lists

    @property
    def struck_phrases(self) -> list[str]:
        return _items(self.struck)

    def plus(self, ticked: Iterable[tuple[str, str]], struck: Iterable[str]) -> "Draft":
        """`ticked` holds phrases with their labels. A label that is not typed takes none."""
        if not (lists := self.lists()):
            raise InputError("Type a label with its names, as “Place: Oslo, Lima”.")
        by_label = {label.casefold(): names for label, names in lists.items()}
        for phrase, label in ticked:
            by_label.get(label.casefold(), []).append(phrase)
        lines = (f"{label}: {', '.join(dict.fromkeys(names))}" for label, names in lists.items())
        all_struck = dict.fromkeys([*self.struck_phrases, *struck])
        return Draft(names="\n".join(lines), struck=", ".join(all_struck))


def _items(text: str) -> list[str]:
    return [each.strip() for each in text.replace("\n", ",").split(",") if each.strip()]


def read_draft(workspace: Workspace, raw: int) -> Draft:
    """Of a raw text, or as a project was started from it."""
    with suppress(FileNotFoundError, ValidationError):
        return Draft.model_validate_json(_draft_path(workspace, raw).read_bytes())
    return Draft()


def save_draft(workspace: Workspace, raw: int, draft: Draft) -> None:
    path = _draft_path(workspace, raw)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, draft.model_dump_json().encode())


def _draft_path(workspace: Workspace, raw: int) -> Path:
    return workspace.corpora.folder(raw) / "names.json"


def starter_path(workspace: Workspace, corpus_id: int) -> Path:
    return workspace.corpora.folder(corpus_id) / "starter.slf"


def model_of(workspace: Workspace, raw: int, text: Bootstrap, draft: Draft) -> Pipeline:
    study = text.study(draft.lists(), draft.struck_phrases)
    return text.model(study, {"raw": workspace.corpora.get(raw).name})


def start_project(workspace: Workspace, raw: int, text: Bootstrap, draft: Draft) -> int:
    model = model_of(workspace, raw, text, draft)
    save_draft(workspace, raw, draft)
    labels = [Label(name=name) for name in model.labels]
    project = Project(task="spans", labels=labels, tokeniser=model.tokeniser, raw=raw)
    name = f"{workspace.corpora.get(raw).name}, annotated"
    corpus_id = projects.start_project(workspace, name, project)
    path = starter_path(workspace, corpus_id)
    path.parent.mkdir(parents=True, exist_ok=True)
    stored.save(model, path)
    save_draft(workspace, corpus_id, draft)
    return corpus_id


def less_struck(draft: Draft, starter: Suggester, items: Sequence[Item]) -> Suggestions:
    """The starter was taught that they get no label, but their context may outweigh that."""
    struck = set(map(wording, draft.struck_phrases))
    return [
        tuple(span for span in spans if wording(words_of(item.sentence, span)) not in struck)
        for item, spans in zip(items, starter(items), strict=True)
    ]


def renamed(project: Project, starter: Suggester, items: Sequence[Item]) -> Suggestions:
    """The starter knows the labels by the names that the project began with."""
    names = project.by_first_name()
    return [
        tuple(span._replace(label=names.get(span.label, span.label)) for span in spans)
        for spans in starter(items)
    ]
