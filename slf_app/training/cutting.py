"""Training, raw and new text must all be cut alike. Here that cut is chosen."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from slf_app.documents.corpus import Corpus
from slf_app.formats.building.marked import fit_to_spans
from slf_app.options.data import DataOptions
from slf_app.raw.shards import RawFile, StoredText, store
from slf_app.tokens.learning import learn_tokeniser
from slf_app.tokens.style import infer_tokeniser
from slf_app.tokens.tokeniser import Tokeniser


def tokeniser_and_texts(
    whole: Corpus, labelled: Corpus, files: Sequence[RawFile], options: DataOptions, cache: Path
) -> tuple[Tokeniser, list[StoredText]]:
    """Given tokens show their style even without labels. Other text shows it only by its spans."""
    if whole.tokenised:
        tokeniser = infer_tokeniser(whole.sentences)
        tokeniser = tokeniser.but(splits=options.tokens or tokeniser.splits)
    else:
        tokeniser = learn_tokeniser(labelled.documents, options.tokens)
    texts = _stored_texts(files, options, tokeniser, cache)
    if options.line_breaks:
        return tokeniser.but(lines_end_sentences=options.line_breaks == "end"), texts
    if whole.tokenised and texts:
        return tokeniser.but(lines_end_sentences=texts[0].lines_end_sentences), texts
    return tokeniser, texts


def _stored_texts(
    files: Sequence[RawFile], options: DataOptions, tokeniser: Tokeniser, cache: Path
) -> list[StoredText]:
    lines_end = None if options.line_breaks is None else options.line_breaks == "end"
    texts, room = list[StoredText](), options.raw_tokens
    for file in files:
        if room is None or room > 0:
            texts.append(store(file, tokeniser, cache, lines_end, room))
            room = room and room - sum(shard.tokens for shard in texts[-1].shards)
    return texts


def as_cut_by(tokeniser: Tokeniser, corpus: Corpus) -> Corpus:
    """Given tokens stay. Other text is cut afresh, and then fitted to its spans."""
    if corpus.tokenised:
        return corpus
    texts = [each.text for each in corpus.documents]
    cut = tokeniser.cut(texts).documents([each.id for each in corpus.documents], texts)
    spans = (each.character_spans() for each in corpus.documents)
    return replace(corpus, documents=tuple(map(fit_to_spans, cut, spans)))
