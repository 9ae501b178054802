"""Nested spans from 100 documents: flat and layered models, and spaCy's span categoriser."""

import json
import random
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from benchmarks.bench import Bench, Tables, table
from slf_app import Model, load
from slf_app.compute.threads import using_threads
from slf_app.documents.corpus import Corpus
from slf_app.documents.spans import CharacterSpan
from slf_app.evaluation.scores import score, total
from slf_app.files import write_whole
from slf_app.formats.reader import read_corpus
from slf_app.raw.shards import RawFile
from slf_app.training.data import Data

DOCUMENTS = 100
SPACY_EPOCHS = 3
_LONGEST_SUGGESTION = 6  # tokens
_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5)
Found = list[list[CharacterSpan]]


@cache
def _corpus(bench: Bench, split: str) -> Corpus:
    corpus = read_corpus(bench.corpora / "nested" / f"{split}.zip").corpus
    return replace(corpus, documents=tuple(sorted(corpus.documents, key=lambda each: each.id)))


def _scores(gold: Corpus, found: Found) -> dict[str, float]:
    counts = total(score(gold, found).values())
    inner = [
        span in {each._replace(confidence=None) for each in spans}
        for document, spans in zip(gold.documents, found, strict=True)
        for span in document.flattened()[1]
    ]
    rates = {name: 100 * (getattr(counts, name) or 0) for name in ("precision", "recall", "f1")}
    return rates | {"inner": 100 * sum(inner) / len(inner)}


def _seconds(bench: Bench, tag: Callable[[Sequence[str]], Iterable[object]]) -> float:
    """For the test texts on one core, after a few others have loaded the kernels."""
    texts = _texts(_corpus(bench, "test"))
    list(tag(_texts(_corpus(bench, "dev"))[:5]))
    with using_threads(1):
        started = time.process_time()
        list(tag(texts))
        return time.process_time() - started


def _texts(corpus: Corpus) -> list[str]:
    return [each.text for each in corpus.documents]


def _ours(bench: Bench, nested: bool) -> dict[str, float]:
    train, test = _corpus(bench, "train"), _corpus(bench, "test")
    raw = bench.work / "nested-raw.jsonl"
    bench.work.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps({"text": each}) + "\n" for each in _texts(train)[DOCUMENTS:])
    write_whole(raw, "".join(lines).encode())
    data = Data(replace(train, documents=train.documents[:DOCUMENTS]), raw=[RawFile(raw)])
    model = Model(bench.saved_model(bench.training(data, nested=nested, folds=0)))
    model.save(path := bench.work / "nested.slf")
    seconds = min(_seconds(bench, load(path).tag_many) for _ in range(3))  # each knows no word yet
    found = [
        [CharacterSpan(each.start, each.end, each.label) for each in spans]
        for spans in model.tag_many(_texts(test))
    ]
    return _scores(test, found) | {"seconds": seconds}


def _spacy(bench: Bench) -> dict[str, float]:
    """Its default network, a sentence at a time. The threshold is chosen on the dev set."""
    import spacy
    from spacy.training import Example
    from spacy.util import minibatch

    spacy.util.fix_random_seed(0)
    nlp, examples = spacy.blank("ru"), []
    suggester = {"@misc": "spacy.ngram_range_suggester.v1", "min_size": 1}
    suggester |= {"max_size": _LONGEST_SUGGESTION}  # type: ignore[dict-item]
    nlp.add_pipe("spancat", config={"suggester": suggester, "threshold": min(_THRESHOLDS)})
    sentencizer: Any = nlp.create_pipe("sentencizer")
    for document in _corpus(bench, "train").documents[:DOCUMENTS]:
        doc = sentencizer(nlp.make_doc(document.text))
        marked = (doc.char_span(*each[:3], alignment_mode="expand") for each in document.spans)
        spans = list(filter(None, marked))
        for sentence in doc.sents:
            gold, first = sentence.as_doc(), sentence.start
            gold.spans["sc"] = [
                spacy.tokens.Span(gold, each.start - first, each.end - first, each.label_)
                for each in spans
                if first <= each.start and each.end <= sentence.end
            ]
            examples.append(Example(sentence.as_doc(), gold))
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(SPACY_EPOCHS):
        random.shuffle(examples)
        for batch in minibatch(examples, 4):
            nlp.update(batch, sgd=optimizer, drop=0.1)
    test, dev = _corpus(bench, "test"), _corpus(bench, "dev")

    def tag(texts: Sequence[str]) -> Found:
        groups = (doc.spans["sc"] for doc in nlp.pipe(texts, batch_size=8))
        return [
            [
                CharacterSpan(each.start_char, each.end_char, each.label_, float(sure))
                for each, sure in zip(group, group.attrs["scores"], strict=True)
            ]
            for group in groups
        ]

    def above(found: Found, least: float) -> Found:
        return [[each for each in spans if (each.confidence or 0) >= least] for spans in found]

    seconds, on_dev = _seconds(bench, tag), tag(_texts(dev))
    least = max(_THRESHOLDS, key=lambda each: _scores(dev, above(on_dev, each))["f1"])
    return _scores(test, above(tag(_texts(test)), least)) | {"seconds": seconds}


def run(bench: Bench) -> Tables:
    measures = {
        "flat": partial(_ours, bench, False),
        "`--nested`": partial(_ours, bench, True),
        f"spaCy's span categoriser, {SPACY_EPOCHS} epochs": partial(_spacy, bench),
    }
    runs = {name: bench.once(["nested", name], each) for name, each in measures.items()}
    rows = [
        [
            name,
            *(each[key] for key in ("precision", "recall", "f1", "inner")),
            f"{runs['flat']['seconds'] / each['seconds']:.2f}",
        ]
        for name, each in runs.items()
    ]
    header = ["", "precision", "recall", "F1", "inner spans found, %", "speed"]
    yield "Nested spans", table(header, rows)
