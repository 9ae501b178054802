"""Training, raw and new text must all be cut alike. Here that cut is chosen."""

from collections.abc import Sequence
from pathlib import Path

from slf_app.documents.corpus import Corpus
from slf_app.options.data import DataOptions
from slf_app.raw.shards import RawFile, StoredText, store
from slf_app.tokens.cutting import tokeniser_for
from slf_app.tokens.tokeniser import Tokeniser


def tokeniser_and_texts(
    whole: Corpus, labelled: Corpus, files: Sequence[RawFile], options: DataOptions, cache: Path
) -> tuple[Tokeniser, list[StoredText]]:
    """Given tokens show their style even without labels. Other text shows it only by its spans."""
    tokeniser = tokeniser_for(whole if whole.tokenised else labelled, options.tokens)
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
