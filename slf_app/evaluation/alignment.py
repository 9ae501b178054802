"""Laying corpora over each other: predictions over gold data, and annotators' work side by side.

A text is known by its letters, which are its `solid` characters. So neither its format, nor its
spacing, nor its tokens need be the same, and nothing here tokenises.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import EVERYWHERE, CharacterSpan, in_order, solid
from slf_app.errors import InputError, quote
from slf_app.evaluation.agreement import Passage
from slf_app.evaluation.scores import Predictions

_WORD = re.compile(r"\w+|\S")  # stands in for a token, in a document that has none


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


class _Letters:
    """Of some documents, one after another."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents, text = documents, "".join(each.text for each in documents)
        chars = _code_points(text)
        is_letter = np.bincount(chars) > 0
        for char in np.flatnonzero(is_letter):
            is_letter[char] = bool(solid(chr(char)))
        self._offsets = np.flatnonzero(is_letter[chars])
        self._shifts = np.array([*accumulate((len(each.text) for each in documents), initial=0)])
        self.chars = chars[self._offsets]

    def before(self, offsets: Iterable[int], document: int = 0) -> np.ndarray:
        """How many letters come before each of these offsets."""
        return self._offsets.searchsorted(np.fromiter(offsets, np.int64) + self._shifts[document])

    def of_spans(self) -> list[tuple[int, int, str]]:
        """The first letter of each span, the one after its last, and its label."""
        found: list[tuple[int, int, str]] = []
        for number, spans in enumerate(each.spans for each in self._documents):
            edges = self.before((edge for span in spans for edge in span[:2]), number).tolist()
            found += zip(edges[::2], edges[1::2], (span.label for span in spans), strict=True)
        return [each for each in found if each[0] < each[1]]

    def places(self, letters: Sequence[int]) -> Iterator[tuple[int, int]]:
        """Each letter's document, and its offset there."""
        offsets = self._offsets[list(letters)]
        documents = self._shifts.searchsorted(offsets, "right") - 1
        return zip(documents.tolist(), (offsets - self._shifts[documents]).tolist(), strict=True)

    def describe(self, letter: int) -> str:
        if letter >= len(self.chars):
            return "has ended"
        number, offset = next(self.places([letter]))
        text = self._documents[number].text
        word = re.split(r"\s", text[max(offset - 20, 0) : offset])[-1]
        words = " ".join(text[offset - len(word) : offset + 100].split()[:6])
        if any(each.cut is None for each in self._documents):
            return f"has {quote(words)} in document {number + 1:,}"
        earlier = sum(len(each.sentences) for each in self._documents[:number])
        own = sum(each.start <= offset for each in self._documents[number].sentences)
        return f"has {quote(words)} in sentence {earlier + own:,}"


def _in_the_order_of(gold: Corpus, predicted: Corpus) -> Sequence[Document]:
    """A folder's files are read by name, whatever order they were written in."""
    groups = _same_documents({"gold": gold, "predicted": predicted})
    partners = {id(each["gold"]): each["predicted"] for each in groups if len(each) == 2}
    if len(partners) == len(gold.documents) == len(predicted.documents):
        return [partners[id(each)] for each in gold.documents]
    return predicted.documents


def aligned(gold: Corpus, predicted: Corpus, name: str) -> Predictions:
    """The predicted spans, by the documents and offsets of the gold corpus."""
    truth, guess = _Letters(gold.documents), _Letters(predicted.documents)
    if not np.array_equal(truth.chars, guess.chars):
        guess = _Letters(_in_the_order_of(gold, predicted))
    if not np.array_equal(truth.chars, guess.chars):
        size = min(len(truth.chars), len(guess.chars))
        letter = int(np.append(truth.chars[:size] != guess.chars[:size], True).argmax())
        raise InputError(
            f"{name}: its text differs from the gold file's. It {guess.describe(letter)}, where "
            f"the gold file {truth.describe(letter)}. Tag the gold file itself, and score that."
        )
    spans = guess.of_spans()
    firsts = truth.places([start for start, _, _ in spans])
    lasts = truth.places([end - 1 for _, end, _ in spans])
    found: list[list[CharacterSpan]] = [[] for _ in gold.documents]
    for (document, start), (other, last), (*_, label) in zip(firsts, lasts, spans, strict=True):
        # One that runs on into the next document ends where no gold span can.
        end = last + 1 if other == document else len(gold.documents[document].text) + 1
        found[document].append(CharacterSpan(start, end, label))
    return list(map(in_order, found))


def unanswered_warnings(gold: Corpus, predicted: Corpus, name: str) -> Iterator[str]:
    """Such as of the texts that a language model refused."""

    def left_open(corpus: Corpus) -> int:
        return sum(not each.annotated for each in corpus.documents)

    if (count := left_open(predicted)) > left_open(gold):
        yield (
            f"Texts that {name} leaves unlabelled: {count:,} of {len(predicted.documents):,}. "
            "Their gold spans count as missed."
        )


def _copies_of_one_text(copies: Mapping[str, list[Document]]) -> list[dict[str, Document]]:
    """A text that occurs several times is paired off by its ids, or else in order."""
    fullest = max(copies.values(), key=len)
    slots = {document.id: slot for slot, document in enumerate(fullest)}
    groups: list[dict[str, Document]] = [{} for _ in fullest]
    for name, documents in copies.items():
        by_id = len({each.id for each in documents} & slots.keys()) == len(documents)
        for slot, document in enumerate(documents):
            groups[slots[document.id] if by_id else slot][name] = document
    return [group for group in groups if group]


def _same_documents(corpora: Mapping[str, Corpus]) -> list[dict[str, Document]]:
    texts = defaultdict[str, dict[str, list[Document]]](dict)
    for name, corpus in corpora.items():
        for document in corpus.documents:
            texts[solid(document.text)].setdefault(name, []).append(document)
    return [group for copies in texts.values() for group in _copies_of_one_text(copies)]


class _Share(NamedTuple):
    """One annotator's part in a passage, in letters from its start."""

    edges: np.ndarray
    """Where tokens start, and spans start or end."""
    spans: list[CharacterSpan]
    labels: frozenset[str] | None
    """Those that all of it is annotated for. None is every label."""


class _Copy:
    """One annotator's copy of a document, in letters."""

    def __init__(self, document: Document) -> None:
        letters, cut = _Letters([document]), document.cut
        self.spans = sorted(letters.of_spans())
        tokens = (
            (each.start() for each in _WORD.finditer(document.text))
            if cut is None
            else chain.from_iterable(each.starts for each in cut)
        )
        is_edge = np.zeros(len(letters.chars) + 1, bool)
        is_edge[letters.before(tokens)] = True
        is_edge[[edge for span in self.spans for edge in span[:2]]] = True
        self._edges = np.flatnonzero(is_edge)
        self.sentence_starts = cut and set(letters.before(each.start for each in cut).tolist())
        sought = {label for each in document.annotated for label in each.labels or ()}
        self.unknown = {
            label: letters.before(chain.from_iterable(document.unknown(label))).tolist()
            for label in ([] if document.annotated == EVERYWHERE else [None, *sought])
        }
        """For any label, and for each that a stretch names: starts and ends of parts, in turn."""

    def _is_annotated(self, start: int, end: int, label: str | None) -> bool:
        edges = self.unknown.get(label, [])
        before = bisect_right(edges, start)
        return before % 2 == 0 and before == bisect_left(edges, end)

    def share(self, start: int, end: int) -> _Share:
        labels = None
        if not self._is_annotated(start, end, None):
            known = (each for each in self.unknown if each and self._is_annotated(start, end, each))
            labels = frozenset(known)
        first, last = self._edges.searchsorted((start, end))
        spans = self.spans[bisect_left(self.spans, (start,)) : bisect_left(self.spans, (end,))]
        shifted = [CharacterSpan(a - start, b - start, label) for a, b, label in spans]
        return _Share(self._edges[first:last] - start, shifted, labels)


def _passages_of(group: Mapping[str, Document]) -> Iterator[tuple[str, dict[str, _Share]]]:
    """Their letters, and who annotated them. One ends where all who have sentences end one, or
    where anyone stopped annotating; but never inside a span."""
    copies = {name: _Copy(document) for name, document in group.items()}
    text = solid(next(iter(group.values())).text)
    given = [each.sentence_starts for each in copies.values() if each.sentence_starts]
    edges = {0, len(text)}.union(set.intersection(*given) if given else ())
    is_inside = np.zeros(len(text) + 1, bool)
    for copy in copies.values():
        edges.update(*copy.unknown.values())
        for start, end, _ in copy.spans:
            is_inside[start + 1 : end] = True
    for start, end in pairwise(sorted(each for each in edges if not is_inside[each])):
        shares = {name: copy.share(start, end) for name, copy in copies.items()}
        if shares := {name: each for name, each in shares.items() if each.labels != frozenset()}:
            yield text[start:end], shares


def _same_passages(corpora: Mapping[str, Corpus]) -> list[dict[str, _Share]]:
    """Sentences of documents that differ are compared only if those are parts of one document, or
    if a file marks no documents. Otherwise a line that many notes have would count as shared."""
    groups = sorted(_same_documents(corpora), key=len, reverse=True)
    is_unmarked = any(each.tokenised and not each.has_documents for each in corpora.values())
    ids_hold = all(len({each.id for each in group.values()}) == 1 for group in groups)
    found, seen = defaultdict[Hashable, dict[str, _Share]](dict), Counter[Hashable]()
    for number, group in enumerate(groups):
        scope = None if is_unmarked else next(iter(group.values())).id if ids_hold else number
        for text, shares in _passages_of(group):
            repeat = max(seen[scope, text, name] for name in shares)
            found[scope, text, repeat].update(shares)
            for name in shares:
                seen[scope, text, name] = repeat + 1
    return list(found.values())


def _side_by_side(shares: Mapping[str, _Share]) -> Passage:
    """A word is cut wherever anyone cut it."""
    return Passage(
        sorted({0}.union(*(each.edges.tolist() for each in shares.values()))),
        {name: each.spans for name, each in shares.items()},
        {name: each.labels for name, each in shares.items() if each.labels is not None},
    )


def shared_passages(corpora: Mapping[str, Corpus]) -> tuple[list[Passage], Counter[str]]:
    """The passages that two or more labelled, and how many each was alone in labelling."""
    found = _same_passages(corpora)
    alone = Counter(name for shares in found if len(shares) == 1 for name in shares)
    return [_side_by_side(shares) for shares in found if len(shares) > 1], alone
