"""How the labelled and the raw text are written: their case, accents, marks and kinds of token."""

import unicodedata
from collections import Counter
from functools import cache
from itertools import chain
from typing import Literal

import numpy as np

from slf_app.documents.corpus import Task
from slf_app.features.truecasing import Truecaser
from slf_app.features.vocabulary import Vocabulary, vocabulary_of
from slf_app.methods.recommended import VECTOR_TOKENS, VECTOR_WORDS
from slf_app.model.respelling import STOPS, Respelling, token_kinds
from slf_app.options.methods import VocabularyOptions
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.words import (
    CAPITAL,
    CASED_END,
    INVISIBLE,
    TABLE_SIZE,
    Words,
    character_tables,
    text_to_chars,
)

# Each of the characters on the left may give way to one of the marks on the right.
_VARIANTS = {
    "“„«‟": ('"', "``", "“", "«"),
    "”»": ('"', "''", "”", "»"),
    '"': ('"', "”", "''", "»"),
    "’ʼ´′'": ("'", "’"),
    "‘‚": ("'", "`", "‘"),
    "‐‑−‒": ("-",),
    "–—―": ("-", "--", "–", "—"),
    "…": ("...", "…"),
}
# Marks that play one part. One that the training text lacks is read as one that it has.
_RELATIVES = (".!?", ",;|•·", "([{", ")]}", "$€£¥")
_WITH_PLAIN_FORMS = (range(0xFB00, 0xFB07), range(0xFF01, 0xFF5F))  # ligatures, full-width forms
_ACCENTED = (range(0xC0, 0x250), range(0x386, 0x3CF), range(0x1E00, 0x1F00))
_RARE_VARIANT = 0.1
_STRAY = 0.02  # of the sentences or words: so few make no habit
_ACCENTS_LEAD, _MOST_ACCENTS = 3, 4
_CASE_TOKENS = 6_000_000
_PASSES_OVER_LABELS = 2


@cache
def bare_letters() -> dict[int, str]:
    """For `str.translate`: each Latin or Greek letter without its accents."""
    bare = {point: unicodedata.normalize("NFD", chr(point))[0] for point in chain(*_ACCENTED)}
    return {point: letter for point, letter in bare.items() if letter != chr(point)}


def _character_counts(batch: Batch) -> np.ndarray:
    types = batch.words.types.composed()
    uses = np.bincount(batch.words.ids, minlength=len(types)).repeat(np.diff(types.bounds))
    return np.bincount(types.chars.clip(max=TABLE_SIZE - 1), uses, TABLE_SIZE)


def _replacements(labelled: Labelled, counts: np.ndarray) -> dict[str, str]:
    words = labelled.batch.words
    is_outside = labelled.spans.token_labels(len(words.ids), -1) < 0
    uses, outside = (
        Counter(dict(zip(words.types.strings, np.bincount(ids).tolist(), strict=False)))
        for ids in (words.ids, words.ids[is_outside])
    )

    def count(mark: str) -> int:
        return counts[ord(mark)] if len(mark) == 1 else uses[mark]

    new = dict.fromkeys(INVISIBLE, "") if not counts[text_to_chars(INVISIBLE)].any() else {}
    for variants, marks in _VARIANTS.items():
        usual = max(marks, key=count)
        new |= {each: usual for each in variants if count(each) <= _RARE_VARIANT * count(usual)}
    for relatives in _RELATIVES:
        usual = max(relatives, key=outside.__getitem__)
        if 2 * outside[usual] > uses[usual]:
            new |= {each: usual for each in relatives if not count(each)}
    for char in map(chr, chain(*_WITH_PLAIN_FORMS)):
        if not count(char):
            plain = unicodedata.normalize("NFKC", char)
            new[char] = new.get(plain, plain)
    if not _has_accents(counts):
        new |= {chr(point): letter for point, letter in bare_letters().items()}
    return {old: each for old, each in new.items() if old != each}


def _has_accents(counts: np.ndarray) -> bool:
    return bool(counts[list(bare_letters())].any())


def _accents(words: Counter[str]) -> tuple[np.ndarray, np.ndarray]:
    """Of the words that are written with accents far more often than without."""
    usual, bare_of = dict[str, str](), bare_letters() | {ord("ς"): "σ"}
    for word, count in words.most_common():
        if not word.isascii() and count > _ACCENTS_LEAD * words[bare := word.translate(bare_of)]:
            usual.setdefault(bare, word)
    accents = np.zeros((len(usual), _MOST_ACCENTS), np.int32)
    for row, (bare, word) in zip(accents, usual.items(), strict=True):
        found = [at << 16 | ord(char) for at, char in enumerate(word[:200]) if char != bare[at]]
        row[: len(found)] = found[:_MOST_ACCENTS]
    return Words.of(list(usual)).keys(), accents


def _word_counts(batch: Batch, vocabulary: Vocabulary | None) -> Counter[str]:
    counts = Counter[str]()
    if vocabulary:
        counts.update(dict(zip(vocabulary.words.strings, vocabulary.counts.tolist(), strict=True)))
    uses = np.bincount(batch.words.ids).tolist()
    for word, count in zip(batch.words.types.lowered().strings, uses, strict=False):
        counts[word] += count
    return counts


def _one_case(batch: Batch, counts: np.ndarray) -> Literal["lower", "upper", "kept"] | None:
    lower, classes = (each[:CASED_END] for each in character_tables())
    capitals = counts[:CASED_END][classes == CAPITAL].sum()
    smalls = counts[np.unique(lower[classes == CAPITAL])].sum()
    if capitals + smalls < batch.token_count / 10:  # its script has no capitals
        return "kept"
    if capitals <= _STRAY * len(batch):
        return "lower"
    return "upper" if smalls <= _STRAY * len(batch) else None


def _truecaser(batch: Batch, raw: RawText, vocabulary: Vocabulary | None) -> Truecaser:
    """The labelled text comes last, since new text is most like it."""
    start = Truecaser.empty(4 * batch.token_count)
    if vocabulary:
        text = raw.spread(_CASE_TOKENS)

        def learn() -> Truecaser:
            shards = text.shards[::-1]  # the corpus's own sentences are the first shard
            empty = Truecaser.empty(4 * text.token_count + 2**16)
            counted = empty.counted((each.load() for each in shards), vocabulary.index)
            return counted.trained(each.load() for each in shards)

        start = text.cached(Truecaser, f"case {len(vocabulary)}", learn)
    return start.counted([batch]).trained([batch] * _PASSES_OVER_LABELS)


def _has_final_stops(batch: Batch) -> bool:
    types = batch.words.types
    last_chars = types.chars.take(types.bounds[1:] - 1, mode="clip")
    stops = np.isin(last_chars[batch.words.ids[batch.bounds[1:] - 1]], text_to_chars(STOPS))
    return bool(stops.mean() > _STRAY)


def respelling_for(
    labelled: Labelled, raw: RawText, options: VocabularyOptions, task: Task
) -> Respelling:
    """Of the raw text's words it holds only those that word vectors would."""
    batch, vocabulary = labelled.batch, None
    counts = _character_counts(batch)
    one_case = _one_case(batch, counts)
    if raw.shards and (one_case is None or _has_accents(counts)):
        most = min(options.max_words, VECTOR_WORDS)
        vocabulary = vocabulary_of(raw.spread(VECTOR_TOKENS), "word", options.min_count, most)
    words = _word_counts(batch, vocabulary) if _has_accents(counts) else Counter[str]()
    bare_words, accents = _accents(words)
    respelling = Respelling(
        replacements=_replacements(labelled, counts),
        bare_words=bare_words,
        accents=accents,
        case=one_case or _truecaser(batch, raw, vocabulary),
        kinds=None,
    )
    if task == "tokens":  # every token needs a tag
        return respelling
    types = respelling.spelled(batch.words.types.take(np.unique(batch.words.ids)))
    kinds = np.unique(token_kinds(types.chars, types.bounds, character_tables()[1]))
    return respelling.but(kinds=kinds.astype(np.uint32), has_final_stops=_has_final_stops(batch))
