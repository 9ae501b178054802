"""Small corpora for tests."""

import io
import re
import zipfile
from pathlib import Path

from click.testing import CliRunner

from slf_app.cli import main
from slf_app.documents.corpus import Corpus, Document, Sentence, TokenSpan, spaced_sentence

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "sample_data"


def sentence_of(text):
    """From "[Ada Quill PER] left ." and the like."""
    tokens, spans = [], []
    for inside, label, word in re.findall(r"\[([^\]]+) (\S+?)\]|(\S+)", text):
        if label:
            spans.append(TokenSpan(len(tokens), len(tokens) + len(inside.split()), label))
        tokens += inside.split() or [word]
    return Sentence(tuple(tokens), spaced_sentence(tokens).starts, tuple(spans))


def corpus_of(*texts, task="spans"):
    sentences = map(sentence_of, texts)
    return Corpus(
        tuple(
            Document.of_sentences(str(n), " ".join(each.tokens), (each,))
            for n, each in enumerate(sentences, 1)
        ),
        task,
    )


def as_token_task(corpus):
    """A tag for every token: its span's label, or its length's parity."""

    def tags(sentence):
        labels = {at: span.label for span in sentence.spans for at in range(span.start, span.end)}
        return [
            TokenSpan(at, at + 1, labels.get(at, ["EVEN", "ODD"][len(token) % 2]))
            for at, token in enumerate(sentence.tokens)
        ]

    return Corpus(corpus.with_spans(map(tags, corpus.sentences)).documents, "tokens")


def phrases(corpus):
    return [
        (each.text[span.start : span.end], span.label)
        for each in corpus.documents
        for span in each.character_spans()
    ]


def slf(*arguments, fails=False):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result


def save(path, content):
    """Text or bytes as a file, or a dict of them by name as a folder."""
    if isinstance(content, dict):
        for name, each in content.items():
            save(path / name, each)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def own_work(found):
    return {name: phrases(corpus) for name, corpus in found.by_annotator().items()}
