"""A labeller's suggestions. It works ahead of the annotator in a thread, and nobody waits."""

import logging
import threading
from collections.abc import Sequence
from itertools import islice

from slf_app.asking import asker_for
from slf_app.asking.asker import Asker
from slf_app.documents.corpus import Document, Sentence
from slf_app.documents.spans import CharacterSpan
from slf_app.errors import InputError, in_words, quote
from slf_app.options.labeller import LabellerOptions, labels_to_lines
from slf_app.workspace.annotating import learning
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.settings import Project
from slf_app.workspace.annotating.suggestions import Suggestions
from slf_app.workspace.workspace import Workspace

AHEAD = 12  # no more, since the queue changes as the model learns, and each may cost money
_EXAMPLES_AMONG = 30


def options_of(project: Project) -> LabellerOptions:
    """The labels are the project's as they are now, described by their guidelines."""
    assert project.labeller
    labels = labels_to_lines({each.name: each.guideline for each in project.labels})
    return project.labeller.but(labels=labels)


def _text_of(sentence: Sentence) -> str:
    """With each token at its own offset."""
    pairs = zip(sentence.tokens, sentence.starts, [*sentence.starts[1:], sentence.end], strict=True)
    return "".join(token.ljust(end - start) for token, start, end in pairs)


class LookAhead:
    def __init__(self, workspace: Workspace, corpus_id: int, options: LabellerOptions) -> None:
        self._workspace, self._options = workspace, options
        self._annotations = workspace.annotations(corpus_id).settled()
        self._found, self._lock = dict[str, tuple[CharacterSpan, ...]](), threading.Lock()
        self._wanted = dict[int, list[str]]()
        self.asker: Asker | None = None
        self.is_working = False
        self.trouble = ""
        """After any it asks no more, until the user says so."""

    def suggest(self, annotations: Annotations, items: Sequence[Item]) -> Suggestions:
        """What has come so far. `items` are in the order in which they will be needed."""
        texts = [_text_of(item.stored.sentence) for item in items]
        is_open = (item.status in ("new", "skipped") and not item.is_taken for item in items)
        upcoming = (text for text, wanted in zip(texts, is_open, strict=True) if wanted)
        with self._lock:
            self._wanted[annotations.annotator] = list(islice(upcoming, AHEAD))
            if not (self.is_working or self.trouble) and self._next():
                self.is_working = True
                threading.Thread(target=self._work, name="look-ahead", daemon=True).start()
        return [
            tuple(
                span._replace(start=span.start + shift, end=span.end + shift)
                for span in self._found.get(text, ())
            )
            for text, shift in zip(texts, (x.stored.sentence.start for x in items), strict=True)
        ]

    def _next(self) -> list[str]:
        """Those that any annotator needs soonest."""
        places = sorted(pair for texts in self._wanted.values() for pair in enumerate(texts))
        waiting = dict.fromkeys(text for _, text in places if text not in self._found)
        return list(waiting)[: self._options.requests]

    def _new_asker(self) -> Asker:
        accepted = self._annotations.with_status("accepted", _EXAMPLES_AMONG)
        shown = [item for item in accepted if not item.stored.is_scoring]
        examples = learning.corpus_of(self._annotations, shown) if shown else None
        asker = asker_for(self._options, self._workspace.cache, examples)
        if not self._annotations.project().matches(asker.labels):
            raise InputError(
                f"None of its labels ({quote(', '.join(asker.labels))}) is this corpus's. "
                "Rename them under Suggestions."
            )
        return asker

    def _work(self) -> None:
        while True:
            with self._lock:
                if self.trouble or not (texts := self._next()):
                    self.is_working = False
                    return
            try:
                self.asker = self.asker or self._new_asker()
                for each in self.asker.label([Document("", text) for text in texts]):
                    self._found[each.text] = each.spans
            except Exception as error:
                self.trouble = in_words(error) or "It failed. The terminal has the details."
                if not in_words(error):
                    logging.exception("The labeller failed")
