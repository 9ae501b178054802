"""Projects to label, and an editor without a browser."""

import json
import uuid

from making import phrases

from slf_app.raw.shards import RawFile
from slf_app.workspace.annotating import events, projects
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


def corpus_now(workspace, annotations):
    """What would be trained on or exported."""
    return workspace.corpora.load(workspace.version(annotations.corpus_id).id)


def marked(workspace, annotations):
    return phrases(corpus_now(workspace, annotations))


def spans_of(item):
    return [(item.sentence.phrase(span), span.label) for span in item.sentence.spans]


class Tab:
    def __init__(self, annotations):
        self.annotations, self.client, self.sent = annotations, uuid.uuid4().hex, []

    def send(self, item, action="answer", **more):
        annotations = self.annotations
        event = events.Event(
            client=self.client,
            number=len(self.sent) + 1,
            project=annotations.corpus_id,
            annotator=annotations.annotator,
            settles=annotations.settles,
            sentence=item.id,
            action=action,
            **{"seen": item.version, "tokens": item.sentence.tokens} | more,
        )
        self.sent.append(event)
        return events.apply(annotations.database, [event])[0]

    def accept(self, item, *spans, **more):
        return self.send(item, status="accepted", spans=spans, **more)
