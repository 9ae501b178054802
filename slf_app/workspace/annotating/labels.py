"""Renaming, merging, adding and removing a project's labels, and taking that back.

Answers name labels by their ids, so none of this rewrites one.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence

from slf_app.errors import InputError, quote
from slf_app.workspace.annotating import exports, history
from slf_app.workspace.annotating.annotations import Annotations
from slf_app.workspace.annotating.history import Change
from slf_app.workspace.annotating.settings import (
    Label,
    Project,
    completed,
    read_project,
    update_project,
)
from slf_app.workspace.packing import parsed


def merges(project: Project, wanted: Sequence[Label]) -> dict[str, list[Label]]:
    """For each name, the labels of today that would become one under it. The first stays. A label
    that is left out while another takes its name counts among them."""
    old, kept = {each.id: each for each in project.labels}, {each.id for each in wanted}
    taking = defaultdict(list)
    for each in wanted:
        if each.id in old:
            taking[each.name].append(old[each.id])
    for each in project.labels:
        if each.id not in kept and each.name in taking:
            taking[each.name].append(each)
    return {
        name: sorted(group, key=lambda each: (each.id not in kept, each.name != name))
        for name, group in taking.items()
        if len(group) > 1
    }


def _store(change: Change, labels: Sequence[Label], retired: Sequence[Label]) -> None:
    connection, corpus_id, before = change.connection, change.corpus_id, change.project
    update_project(connection, corpus_id, labels=labels, retired=retired)
    merged_before, merged = (
        {(each.id, each.merged_into) for each in some if each.merged_into}
        for some in (before.retired, retired)
    )
    if merged != merged_before:  # disputes come and go with a merge
        history.derive_all(connection, corpus_id)
    in_use = history.labels_in_use(connection, corpus_id)
    if lost := next((each for each in retired if each.id in in_use), None):
        raise InputError(
            f"{quote(lost.name)} is in use, so it cannot be removed. Relabel its spans first."
        )


def save(annotations: Annotations, wanted: Sequence[Label], may_merge: bool = False) -> None:
    """Those with an id are today's labels, perhaps renamed. One that is in use must stay."""
    with annotations.database.writing() as connection:
        project = read_project(connection, annotations.corpus_id)
        old, groups = {each.id: each for each in project.labels}, merges(project, wanted)
        if any(each.id and each.id not in old for each in wanted):
            raise InputError("The labels were changed in another tab. Look at them again.")
        if groups and not may_merge:
            raise InputError(f"That would merge labels under {quote(next(iter(groups)))}.")
        targets = {each.id: group[0].id for group in groups.values() for each in group[1:]}

        def remembering(label: Label) -> Label:
            was = old.get(label.id, label)
            names = was.former_names + [was.name] * (was.name != label.name)
            return label.model_copy(update={"former_names": names, "guideline": was.guideline})

        last_id = max(each.id for each in project.labels + project.retired)
        labels = completed(
            [remembering(each) for each in wanted if each.id not in targets], last_id
        )
        if labels == project.labels:
            return
        gone = [
            each.model_copy(update={"merged_into": targets.get(each.id)})
            for each in project.labels
            if each.id not in {label.id for label in labels}
        ]
        before = project.model_dump_json(include={"task", "labels", "retired"})
        change = Change.begin(
            connection, annotations.corpus_id, annotations.annotator, "labels", before
        )
        _store(change, labels, project.retired + gone)


def _last(connection: sqlite3.Connection, corpus_id: int) -> sqlite3.Row | None:
    query = (
        "SELECT id, detail FROM changes WHERE corpus = ? AND kind = 'labels' AND NOT is_undone "
        "ORDER BY id DESC LIMIT 1"
    )
    return connection.execute(query, (corpus_id,)).fetchone()


def last_change(annotations: Annotations) -> tuple[int, list[Label]] | None:
    """Its id, and the labels as they were before it."""
    with annotations.database.reading() as connection:
        row = _last(connection, annotations.corpus_id)
    return (row["id"], parsed(Project, row["detail"]).labels) if row else None


def undo(annotations: Annotations, change_id: int) -> None:
    """Merged labels part again, but for the sentences that have been answered since."""
    with annotations.database.writing() as connection:
        row = _last(connection, annotations.corpus_id)
        if not row or row["id"] != change_id:
            raise InputError("The labels were changed in another tab. Look at them again.")
        change = Change.begin(connection, annotations.corpus_id, annotations.annotator, "undo")
        change.set_undone(change_id, True, annotations.layer)
        before, now = parsed(Project, row["detail"]), change.project.labels + change.project.retired
        guidelines = {each.id: each.guideline for each in now}
        labels = [
            each.model_copy(update={"guideline": guidelines[each.id]}) for each in before.labels
        ]
        added = [each for each in now if each.id not in before.label_names()]
        _store(change, labels, before.retired + added)


def set_nesting(annotations: Annotations, nests: bool) -> None:
    """It stays on while any spans overlap, since an edit would then replace several."""
    if not nests and (count := len(exports.corpus_of(annotations.settled()).flattened()[1])):
        raise InputError(
            f"Spans that lie inside or overlap another: {count:,}. Delete those first, or keep "
            "them: a model can still be trained flat."
        )
    annotations.update_project(nests=nests)


def set_guidelines(annotations: Annotations, overall: str, by_label: Mapping[int, str]) -> None:
    with annotations.database.writing() as connection:
        labels = [
            each.model_copy(update={"guideline": by_label.get(each.id, each.guideline).strip()})
            for each in read_project(connection, annotations.corpus_id).labels
        ]
        update_project(connection, annotations.corpus_id, guidelines=overall.strip(), labels=labels)
