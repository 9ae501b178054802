"""sklearn-crfsuite and spaCy, used as their own manuals show."""

import random
import time
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import sklearn_crfsuite
from seqeval.metrics import f1_score

from slf_app.compute.threads import using_threads
from slf_app.documents.corpus import Corpus
from slf_app.tokens.schemes import spans_to_tags

SPACY_EPOCHS = 25
CRFSUITE_PENALTIES = ((0.0, 0.01), (0.0, 0.1), (0.0, 0.5), (0.05, 0.01), (0.2, 0.1))
"""Pairs of L1 and L2."""
Measured = dict[str, float]


def gold_tags(corpus: Corpus) -> list[list[str]]:
    return [
        spans_to_tags(
            [(*each.token_range(*span[:2]), span.label) for span in spans], len(each.tokens)
        )
        for document in corpus.documents
        for each, spans in zip(document.sentences, document.by_sentence(), strict=True)
    ]


def f1(corpus: Corpus, tags: list[list[str]]) -> float:
    return 100 * float(f1_score(gold_tags(corpus), tags))


def measured(
    test: Corpus, tag: Callable[[Any], Any], timed: Callable[[Any], Any] | None = None
) -> Measured:
    """F1, and tokens a second on one core. Speed is taken first, so that the words are new to
    whatever keeps them."""
    sentences = [each.tokens for each in test.sentences]
    (timed or tag)([("Warm", "up")] * 2)
    with using_threads(1):
        started = time.process_time()
        tags = (timed or tag)(sentences)
        seconds = time.process_time() - started
    return {"f1": f1(test, tag(sentences) if timed else tags), "speed": test.token_count / seconds}


def shape(word: str) -> str:
    kinds = (
        "A" if char.isupper() else "a" if char.isalpha() else "0" if char.isdigit() else char
        for char in word
    )
    return "".join(kind for kind, _ in groupby(kinds))


def features(tokens: Sequence[str]) -> list[dict[str, str]]:
    """Our CRF's "all features" in a window of five, as a dictionary for each token."""
    lowered, shapes, items = [token.lower() for token in tokens], list(map(shape, tokens)), []
    for at, word in enumerate(lowered):
        item = {"c": tokens[at], "p1": word[:1], "p2": word[:2], "p3": word[:3], "p4": word[:4]}
        item |= {"s1": word[-1:], "s2": word[-2:], "s4": word[-4:]}
        for offset, near in enumerate(range(at - 2, at + 3)):
            if 0 <= near < len(tokens):
                item[f"{offset}w"], item[f"{offset}h"] = lowered[near], shapes[near]
                item[f"{offset}e"] = lowered[near][-3:]
            else:
                item[f"{offset}edge"] = ""
        items.append(item)
    return items


def train_crfsuite(corpus: Corpus, c1: float = 0.0, c2: float = 0.1) -> Any:
    crf = sklearn_crfsuite.CRF(c1=c1, c2=c2, max_iterations=100, all_possible_transitions=True)
    return crf.fit((features(each.tokens) for each in corpus.sentences), gold_tags(corpus))


def tag_crfsuite(crf: Any, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
    return [crf.predict_single(features(tokens)) for tokens in sentences]


def tuned_crfsuite(corpus: Corpus, dev: Corpus) -> Any:
    items = [features(each.tokens) for each in dev.sentences]
    fitted = (train_crfsuite(corpus, *each) for each in CRFSUITE_PENALTIES)
    return max(fitted, key=lambda crf: f1(dev, list(map(crf.predict_single, items))))


def train_spacy(corpus: Corpus, words: Sequence[str], vectors: np.ndarray) -> Any:
    import spacy
    from spacy.tokens import Doc
    from spacy.training import Example
    from spacy.vectors import Vectors

    spacy.util.fix_random_seed(0)
    pipeline = spacy.blank("xx")
    pipeline.vocab.vectors = Vectors(strings=pipeline.vocab.strings, data=vectors, keys=words)
    pipeline.add_pipe("ner", config={"model": {"tok2vec": {"pretrained_vectors": True}}})
    examples = [
        Example(
            Doc(pipeline.vocab, list(each.tokens)),
            Doc(pipeline.vocab, list(each.tokens), ents=tags),
        )
        for each, tags in zip(corpus.sentences, gold_tags(corpus), strict=True)
    ]
    optimiser = pipeline.initialize(lambda: examples)
    for _ in range(SPACY_EPOCHS):
        random.shuffle(examples)
        for batch in spacy.util.minibatch(examples, 16):
            pipeline.update(batch, drop=0.2, sgd=optimiser)
    return pipeline


def tag_spacy(pipeline: Any, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
    from spacy.tokens import Doc

    documents = pipeline.pipe(Doc(pipeline.vocab, list(tokens)) for tokens in sentences)
    return [
        [f"{each.ent_iob_}-{each.ent_type_}" if each.ent_type_ else "O" for each in document]
        for document in documents
    ]
