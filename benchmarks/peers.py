"""sklearn-crfsuite and spaCy, used as their own manuals show."""

import random
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import sklearn_crfsuite
from seqeval.metrics import f1_score

from slf_app.corpus.documents import Corpus
from slf_app.corpus.schemes import spans_to_tags

SPACY_EPOCHS = 25


def gold_tags(corpus: Corpus) -> list[list[str]]:
    return [spans_to_tags(each.spans, len(each.tokens)) for each in corpus.sentences]


def f1(corpus: Corpus, tags: list[list[str]]) -> float:
    return 100 * float(f1_score(gold_tags(corpus), tags))


def _shape(word: str) -> str:
    kinds = (
        "A" if char.isupper() else "a" if char.isalpha() else "0" if char.isdigit() else char
        for char in word
    )
    return "".join(kind for kind, _ in groupby(kinds))


def features(tokens: Sequence[str]) -> list[list[str]]:
    """The same as our CRF's "all features" in a window of five."""
    lowered = [token.lower() for token in tokens]
    wide = [
        (f"w{word}", f"h{_shape(token)}", f"e{word[-3:]}")
        for token, word in zip(tokens, lowered, strict=True)
    ]
    padded = [("edge",)] * 2 + wide + [("edge",)] * 2
    return [
        [
            *(
                offset + feature
                for offset, near in zip("01234", padded[at : at + 5], strict=True)
                for feature in near
            ),
            *(f"c{token}", f"p1{word[:1]}", f"p2{word[:2]}", f"p3{word[:3]}", f"p4{word[:4]}"),
            *(f"s1{word[-1:]}", f"s2{word[-2:]}", f"s4{word[-4:]}"),
        ]
        for at, (token, word) in enumerate(zip(tokens, lowered, strict=True))
    ]


def train_crfsuite(corpus: Corpus, path: str | None = None) -> Any:
    crf = sklearn_crfsuite.CRF(
        c2=0.1, max_iterations=100, all_possible_transitions=True, model_filename=path
    )
    return crf.fit((features(each.tokens) for each in corpus.sentences), gold_tags(corpus))


def tag_crfsuite(crf: Any, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
    return [crf.predict_single(features(tokens)) for tokens in sentences]


def train_spacy(corpus: Corpus) -> Any:
    import spacy
    from spacy.tokens import Doc
    from spacy.training import Example

    spacy.util.fix_random_seed(0)
    pipeline = spacy.blank("xx")
    pipeline.add_pipe("ner")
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
