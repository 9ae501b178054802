"""Adding a public corpus, or a file after a look at what it holds and at whatever must change."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd
import streamlit as st

from slf_app.documents.corpus import Corpus
from slf_app.documents.label_sets import portions_of, unannotated_labels, with_unknown
from slf_app.errors import quote
from slf_app.formats.alterations import count_changes
from slf_app.formats.reader import Import, check_labels, near_twins, read_corpus, relabel
from slf_app.model.rules.files import read_rules
from slf_app.options.reading import ReadOptions
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile, digest
from slf_app.tokens.cutting import with_sentences
from slf_app.ui import actions, forms, state, uploads, widgets
from slf_app.ui.corpora import preview
from slf_app.ui.messages import announce, counted, explained, plain
from slf_app.ui.train import form
from slf_app.workspace import catalogue
from slf_app.workspace.corpora import EntryKind, Summary
from slf_app.workspace.runs import experiments
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.workspace import Workspace

_FIELDS = {"labelled": uploads.FOR_LABELLED, "raw": uploads.FOR_TEXT}


@st.cache_resource(show_spinner="Reading", max_entries=2)
def _read(identity: str, _file: RawFile) -> Import:
    found = read_corpus(_file.path, _file.options)
    return replace(found, corpus=with_sentences(found.corpus))


def _changes(found: Import) -> None:
    lines = [
        f"- {plain(kind)}: {count:,}" + f" (**{counted(lost, 'span')} lost**)" * bool(lost)
        for kind, count, lost in count_changes(found.changes)
    ]
    st.warning(
        "The import has to change these things:\n" + "\n".join(lines), icon=":material/warning:"
    )
    with st.expander("Each change, with its line"):
        frame = pd.DataFrame(found.changes, columns=["Change", "Where", "What", "Spans lost"])
        widgets.table(frame, "changes")
        widgets.download_table(frame, "changes")


def _note_renames(key: str, labels: list[str], renames: dict[str, str]) -> None:
    for row, change in st.session_state[key]["edited_rows"].items():
        renames[labels[int(row)]] = " ".join((change["New name"] or "").split())


def _asked_renames(corpus: Corpus, path: Path) -> dict[str, str]:
    """They are kept apart from the editor, which forgets when it leaves the page."""
    renames = st.session_state.setdefault(f"renames {path}", {})
    counts = dict(corpus.label_counts.most_common())
    rows = [(label, count, renames.get(label, label)) for label, count in counts.items()]
    key = f"labels {digest(path, rows)}"
    st.data_editor(
        pd.DataFrame(rows, columns=["Label", "Spans", "New name"]),
        disabled=["Label", "Spans"],
        hide_index=True,
        key=key,
        on_change=_note_renames,
        args=(key, list(counts), renames),
    )
    return {label: new for label, _, new in rows if new != label}


def _renames(corpus: Corpus, path: Path) -> dict[str, str]:
    warnings = st.container()
    with st.expander("Rename, merge or drop labels", expanded=bool(near_twins(corpus.labels))):
        st.caption("Labels with the same new name are merged. One with no new name is dropped.")
        renames = _asked_renames(corpus, path)
    names_then = sorted({renames.get(label, label) for label in corpus.labels})
    for group in near_twins(names_then):
        names = " and ".join(map(quote, group))
        warnings.warning(
            plain(f"The labels {names} look like one. Give them one name below to merge them.")
        )
    if dropped := sum(corpus.label_counts[old] for old, new in renames.items() if not new):
        st.warning(f"{counted(dropped, 'span')} will be dropped with their labels.")
    return renames


def _confirm(path: Path, add: Callable[[str], int]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        usual = Path(path.name.removesuffix(".gz")).stem
        name = st.text_input("Name", usual, key=f"name {path}", width=360, **widgets.KEPT)
        done = actions.once("Add to the workspace", add, name, about=path, type="primary")
    if done:
        _finish(path, done.result)


def _finish(path: Path, corpus_id: int) -> None:
    uploads.forget(path)
    st.session_state.pop(f"renames {path}", None)
    announce(f"Added {state.workspace().corpora.get(corpus_id).name}.")
    blank = forms.widget_values("read", ReadOptions.specs(), ReadOptions().model_dump())
    widgets.go("corpora", corpora_section="Your data", corpus=corpus_id, **blank)


def _asked_annotators(found: Import, path: Path) -> list[str]:
    """Those whose own work is to be added beside the corpus, which has each text once."""
    if len(found.annotators) < 2:
        return []
    label = f"Also add the work of each of its {len(found.annotators)} annotators, under their name"
    wanted = st.checkbox(label, value=True, key=f"annotators {path}")
    return list(found.annotators) if wanted else []


def _with_asked_unknowns(corpus: Corpus, path: Path) -> Corpus:
    """Settled now, since a workspace does not keep which file a document came from."""
    unknown = unannotated_labels(portions_of(corpus))
    if not (labels := sorted({label for each in unknown.values() for label in each})):
        return corpus
    title = f"Take {', '.join(labels)} as unknown, not as absent, in the files that never use it"
    wanted = st.checkbox(plain(title), value=True, key=f"unknown {path}")
    return with_unknown(corpus, unknown, corpus.labels) if wanted else corpus


def _labelled(file: RawFile) -> None:
    found = _read(file.identity(), file)
    summary = st.empty()
    if found.changes:
        _changes(found)
    renames = _renames(found.corpus, file.path)
    corpus = relabel(found.corpus, renames)
    check_labels(file.path, corpus)
    summary.write(f"Read as **{plain(found.format)}**: {preview.sizes(Summary.of(corpus))}")
    corpus = _with_asked_unknowns(corpus, file.path)
    people = _asked_annotators(found, file.path)

    def add(name: str) -> int:
        own = {f"{name}, by {each}": relabel(found.annotators[each](), renames) for each in people}
        return state.workspace().corpora.add({name: corpus} | own)[0]

    _confirm(file.path, add)
    preview.labelled(corpus, "import")


def _other(kind: EntryKind, file: RawFile) -> None:
    preview.other(kind, file)
    if kind == "raw":
        uploads.warn_of_other_texts(file)
    corpora, copy = state.workspace().corpora, uploads.is_upload(file.path) or kind != "raw"
    if kind == "rules":
        _confirm(file.path, lambda name: corpora.add_rules(name, read_rules(file.path)))
    else:
        _confirm(file.path, lambda name: corpora.add_file(name, kind, file, copy))


def show() -> None:
    kind = st.radio(
        "What is it?",
        list(preview.KINDS),
        format_func=preview.KINDS.__getitem__,
        horizontal=True,
        key="kind",
        **widgets.KEPT,
    )
    with explained():
        path = uploads.ask("add")
        options = (
            uploads.ask_how_to_read("read", _FIELDS[kind]) if kind in _FIELDS else ReadOptions()
        )
        if path is None:
            st.caption(
                "Labelled data: CoNLL, CoNLL-U, CSV, xlsx, Hugging Face, Parquet, doccano, "
                "Prodigy, Label Studio, INCEpTION, spaCy, GLiNER, brat or PubTator. "
                "Raw text: plain or compressed files, or a text column. Word lists: "
                "an entry a line."
            )
        elif kind == "labelled":
            _labelled(RawFile(path, options))
        else:
            _other(kind, RawFile(path, options))


def _try(workspace: Workspace, entry: catalogue.PublicCorpus, sentences: int) -> list[int]:
    inputs = Inputs.model_validate(catalogue.install(workspace, entry))
    options = TrainOptions(sentences=sentences)
    return experiments.baseline_and_slf(workspace, entry.title, inputs, options)


def _offer(entry: catalogue.PublicCorpus, sentences: int) -> None:
    workspace, trial = state.workspace(), f"Try with {sentences:,} labelled sentences"
    with st.container(border=True):
        row = st.container(horizontal=True, vertical_alignment="center")
        row.markdown(
            f"**{plain(entry.title)}**  \n:small[{plain(entry.credit)}. Licence: "
            f"{plain(entry.licence)}.]",
            width="stretch",
        )
        added = tried = None
        with explained(), st.spinner("Downloading"), row:
            added = actions.once("Download", catalogue.install, workspace, entry, about=entry.title)
        with explained(), st.spinner("Downloading"), row:
            tried = actions.once(trial, _try, workspace, entry, sentences, about=entry.title)
    if added or tried:
        announce(f"Added {entry.title}.")
    if added:
        roles = form.showing(Inputs.model_validate(added.result))
        widgets.go("corpora", corpora_section="Your data", corpus=added.result["train"], **roles)
    if tried:
        widgets.go("compare", compared=tried.result)


def show_public() -> None:
    hint = (
        "Trying a corpus trains a baseline and SLF on so many sentences, with the rest as raw text."
    )
    sentences = st.number_input(
        "Labelled sentences", 20, None, 500, 100, help=hint, width=200, key="budget", **widgets.KEPT
    )
    for entry in catalogue.catalogue():
        _offer(entry, sentences)
