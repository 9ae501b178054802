"""Projects to label, and an editor without a browser."""

import json
import uuid

from making import phrases

from slf_app.documents.edits import cut_at, words_of
from slf_app.documents.spans import CharacterSpan
from slf_app.raw.shards import RawFile
from slf_app.workspace.annotating import events, labels, projects
from slf_app.workspace.annotating.settings import Label, Project


def start_project(workspace, *texts, name="mine", labels=("P", "L"), **settings):
    path = workspace.folder.parent / f"{uuid.uuid4().hex}.jsonl"
    records = ({"id": f"note {n}", "text": text} for n, text in enumerate(texts, 1))
    path.write_text("".join(f"{json.dumps(each)}\n" for each in records))
    raw = workspace.corpora.add_file("raw", "raw", RawFile(path), copy=False)
    labels = [Label(name=each) for each in labels]
    project = Project(task="spans", labels=labels, raw=raw, **settings)
    return workspace.annotations(projects.start_project(workspace, name, project))


def numbered(count):
    return " ".join(f"Ada saw thing{n} today." for n in range(count))


def annotated_text(workspace, annotations):
    return [
        each.text[start:end]
        for each in corpus_now(workspace, annotations).documents
        for start, end, _ in each.annotated
    ]


def corpus_now(workspace, annotations):
    """What would be trained on or exported."""
    return workspace.corpora.load(workspace.version(annotations.corpus_id).id)


def marked(workspace, annotations):
    return phrases(corpus_now(workspace, annotations))


def spans_of(item):
    return [(words_of(item.sentence, span), span.label) for span in item.answer.spans]


def rename(annotations, may_merge=False, **names):
    """By today's names. An empty name removes a label, and a name that is new adds one."""
    own = annotations.project().labels
    wanted = [each.model_copy(update={"name": names.pop(each.name, each.name)}) for each in own]
    added = [Label(name=name) for name in names.values()]
    labels.save(annotations, [each for each in wanted if each.name] + added, may_merge)


class Tab:
    """Spans and splits count tokens here, unless they are given as `CharacterSpan`s."""

    def __init__(self, annotations):
        self.annotations, self.client, self.sent = annotations, uuid.uuid4().hex, []

    def send(self, item, action="answer", spans=(), cuts=(), at=0, **more):
        annotations, sentence = self.annotations, cut_at(item.sentence, cuts)
        project = annotations.project()
        spans = [
            each if isinstance(each, CharacterSpan) else sentence.span(*each) for each in spans
        ]
        event = events.Event(
            protocol=3,
            client=self.client,
            number=len(self.sent) + 1,
            project=annotations.corpus_id,
            annotator=annotations.annotator,
            settles=annotations.settles,
            sentence=item.id,
            action=action,
            spans=[(*each[:2], project.label_ids().get(each.label, -1)) for each in spans],
            cuts=[*item.answer.cuts, *cuts],
            at=sentence.starts[at],
            **{"seen": item.version, "labels": [each.id for each in project.labels]} | more,
        )
        self.sent.append(event)
        return events.apply(annotations.database, [event])[0]

    def accept(self, item, *spans, **more):
        return self.send(item, status="accepted", spans=spans, **more)
