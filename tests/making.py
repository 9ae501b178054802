"""Small corpora for tests."""

import io
import random
import re
import zipfile
from dataclasses import replace
from pathlib import Path

from click.testing import CliRunner

from slf_app.cli import main
from slf_app.documents.corpus import Corpus, Document, spaced_sentence
from slf_app.documents.spans import Stretch

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "sample_data"


def document_of(text, name="1"):
    """From "[Ada Quill PER] left ." and the like."""
    tokens, ranges = [], []
    for inside, label, word in re.findall(r"\[([^\]]+) (\S+?)\]|(\S+)", text):
        if label:
            ranges.append((len(tokens), len(tokens) + len(inside.split()), label))
        tokens += inside.split() or [word]
    sentence = spaced_sentence(tokens)
    spans = tuple(sentence.span(*each) for each in ranges)
    return Document(name, " ".join(tokens), spans, cut=(sentence,))


def corpus_of(*texts, task="spans"):
    return Corpus(tuple(document_of(each, str(n)) for n, each in enumerate(texts, 1)), task)


def as_token_task(corpus):
    """A tag for every token: its span's label, or its length's parity."""

    def tags(document):
        for sentence, spans in zip(document.sentences, document.by_sentence(), strict=True):
            labels = {at: s.label for s in spans for at in range(*sentence.token_range(*s[:2]))}
            for at, token in enumerate(sentence.tokens):
                yield sentence.span(at, at + 1, labels.get(at, ["EVEN", "ODD"][len(token) % 2]))

    return Corpus(tuple(each.with_spans(tags(each)) for each in corpus.documents), "tokens")


def phrases(corpus):
    return [
        (each.text[span.start : span.end], span.label)
        for each in corpus.documents
        for span in each.spans
    ]


def without_people(corpus, is_said):
    """All but the first 40 documents were never annotated for PER."""
    stretches = (Stretch(0, 10**6, frozenset(corpus.labels) - {"PER"} if is_said else None),)
    rest = (
        replace(each, spans=tuple(s for s in each.spans if s.label != "PER"), annotated=stretches)
        for each in corpus.documents[40:]
    )
    return replace(corpus, documents=(*corpus.documents[:40], *rest))


def token_spans_of(spans, batch, labels):
    """For each sentence: the start, end, label and confidence of its spans, in its own tokens."""
    grouped = [[] for _ in range(len(batch))]
    for at, sentence in enumerate(batch.sentence_of(spans.starts)):
        first, sure = batch.bounds[sentence], spans.confidences
        place = spans.starts[at] - first, spans.ends[at] - first
        grouped[sentence].append((*place, labels[spans.labels[at]], sure is None or sure[at]))
    return grouped


def with_each_documents_spans(corpus, change):
    documents = (
        each.with_spans(change(at, each.spans)) for at, each in enumerate(corpus.documents)
    )
    return replace(corpus, documents=tuple(documents))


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


def nested_examples(count, seed=0):
    """Places stand alone and inside organisations, which may stand inside another."""
    rng, examples = random.Random(seed), []
    places = ["Lisbon", "Oslo", "Quito", "Accra", "Hanoi", "Perth", "Turin"]
    for _ in range(count):
        inner, other = rng.sample(places, 2)
        opening = rng.choice(["We wrote to the", "She left the", "They sued the", "He joined the"])
        name, within = rng.choice(
            [
                (f"Bank of {inner}", (inner, "LOC")),
                (f"Bank of {inner}", (inner, "LOC")),
                ("Friends of Acme", ("Acme", "ORG")),
                ("Acme", None),
            ]
        )
        text = f"{opening} {name} {rng.choice(['about', 'in', 'near'])} {other} ."
        marks = filter(None, [(name, "ORG"), within, (other, "LOC")])
        spans = [(text.index(each), text.index(each) + len(each), label) for each, label in marks]
        examples.append((text, spans))
    return examples
