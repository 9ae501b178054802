"""From documents to the tokens and sentences that a learner, a person or a format needs."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import pairwise

from slf_app.documents.corpus import Corpus, Document, Sentence
from slf_app.tokens.style import infer_tokeniser, learn_tokeniser, lines_end_sentences
from slf_app.tokens.tokeniser import Tokeniser


def tokeniser_for(corpus: Corpus, splits: str | None = None) -> Tokeniser:
    """Given tokens show their style. Other text shows it by its spans. `splits` overrules both."""
    if corpus.tokenised:
        tokeniser = infer_tokeniser(corpus.sentences)
    elif corpus.labels:
        return learn_tokeniser(corpus.documents, splits)
    else:
        texts = [each.text for each in corpus.documents[:200]]
        tokeniser = Tokeniser(lines_end_sentences=lines_end_sentences(texts))
    return tokeniser.but(splits=splits or tokeniser.splits)


def as_cut_by(tokeniser: Tokeniser, corpus: Corpus) -> Corpus:
    """Given tokens stay. Other text is cut afresh, and then fitted to its spans."""
    if corpus.tokenised:
        return corpus
    cuts = tokeniser.cut([each.text for each in corpus.documents]).cuts()
    documents = (replace(each, cut=cut) for each, cut in zip(corpus.documents, cuts, strict=True))
    return replace(corpus, documents=tuple(map(fitted_to_spans, documents)))


def with_sentences(corpus: Corpus) -> Corpus:
    """With a cut for each document that has none."""
    if not (uncut := tuple(each for each in corpus.documents if each.cut is None)):
        return corpus
    plain = Corpus(uncut, corpus.task, tokenised=False)
    cut = iter(as_cut_by(tokeniser_for(plain), plain).documents)
    return replace(
        corpus,
        documents=tuple(next(cut) if each.cut is None else each for each in corpus.documents),
    )


def fitted_to_spans(document: Document, whole: bool = False) -> Document:
    """Every span's edge becomes a token's edge, and no sentence ends inside a span. Only the cut
    changes. With `whole`, the spans are the tokens."""
    spans, given = document.spans, document.cut or ()
    edges = sorted({edge for span in spans for edge in span[:2]})
    ranges = (
        [span[:2] for span in spans]
        if whole
        else [
            piece
            for sentence in given
            for start, token in zip(sentence.starts, sentence.tokens, strict=True)
            for end in [start + len(token)]
            for piece in pairwise(
                [start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end]
            )
        ]
    )
    starts = [start for start, _ in ranges]
    inside = {
        token
        for span in spans
        for token in range(bisect_left(starts, span.start) + 1, bisect_left(starts, span.end))
    }
    firsts = {bisect_left(starts, sentence.start) for sentence in given} - inside
    cut = (
        Sentence(
            tuple(document.text[start:end] for start, end in ranges[first:last]),
            tuple(starts[first:last]),
        )
        for first, last in pairwise(sorted({0, *firsts, len(ranges)}))
    )
    return replace(document, cut=tuple(cut))
