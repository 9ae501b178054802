"""Laying predictions over gold data that holds the same text, however each of them is cut."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from os.path import commonprefix

from slf_app.documents.corpus import Corpus, Document, Sentence, TokenSpan, spaced_sentence
from slf_app.errors import InputError, quote
from slf_app.evaluation.agreement import Passage
from slf_app.evaluation.scores import Mention

_Stretch = dict[str, Sequence[Sentence]]
"""The same characters, in each annotator's own sentences."""


class _Letters:
    """A corpus's characters without any white space, and where each token stands among them."""

    def __init__(self, corpus: Corpus) -> None:
        self.sentences = corpus.sentences
        self.tokens = [
            (number, start, token)
            for number, document in enumerate(corpus.documents)
            for sentence in document.sentences
            for start, token in zip(sentence.starts, sentence.tokens, strict=True)
        ]
        solid = ["".join(token.split()) for _, _, token in self.tokens]
        self.text = "".join(solid)
        self.edges = list(accumulate(map(len, solid), initial=0))
        self.firsts = list(accumulate((len(each.tokens) for each in self.sentences), initial=0))

    def place(self, letter: int) -> tuple[int, int]:
        """A letter's document, and its offset in that document's text."""
        token = bisect_right(self.edges, letter) - 1
        document, start, written = self.tokens[token]
        solid = [offset for offset, char in enumerate(written) if not char.isspace()]
        return document, start + solid[letter - self.edges[token]]

    def describe(self, letter: int) -> str:
        if letter >= len(self.text):
            return "has ended"
        token = bisect_right(self.edges, letter) - 1
        words = " ".join(each for _, _, each in self.tokens[token : token + 6])
        return f"has {quote(words)} in sentence {bisect_right(self.firsts, token):,}"


def aligned_mentions(gold: Corpus, predicted: Corpus, name: str) -> list[Mention]:
    """The predicted spans, by the documents and offsets of the gold corpus."""
    truth, guess = _Letters(gold), _Letters(predicted)
    if truth.text != guess.text:
        letter = len(commonprefix([truth.text, guess.text]))  # noqa: RUF071 - not paths
        raise InputError(
            f"{name}: its text differs from the gold file's. It {guess.describe(letter)}, where "
            f"the gold file {truth.describe(letter)}. Tag the gold file itself, and score that."
        )
    mentions = []
    for first, sentence in zip(guess.firsts, guess.sentences, strict=False):
        for span in sentence.spans:
            document, start = truth.place(guess.edges[first + span.start])
            last_document, last = truth.place(guess.edges[first + span.end] - 1)
            end = last + 1 if last_document == document else len(gold.documents[document].text) + 1
            mentions.append(Mention(document, start, end, span.label))
    return mentions


def _solid_tokens(sentences: Iterable[Sentence]) -> list[str]:
    return ["".join(token.split()) for each in sentences for token in each.tokens]


def _letters(sentences: Iterable[Sentence]) -> str:
    return "".join(_solid_tokens(sentences))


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
            texts[_letters(document.sentences)].setdefault(name, []).append(document)
    return [group for copies in texts.values() for group in _copies_of_one_text(copies)]


def _sentence_numbers(document: Document) -> dict[int, int]:
    """For each letter at which a sentence starts or the text ends, the sentences before it."""
    lengths = (len(_letters([each])) for each in document.sentences)
    return {edge: number for number, edge in enumerate(accumulate(lengths, initial=0))}


def _stretches(group: Mapping[str, Document]) -> Iterator[_Stretch]:
    """Cut wherever all of them end a sentence."""
    numbers = {name: _sentence_numbers(document) for name, document in group.items()}
    for start, end in pairwise(sorted(set.intersection(*map(set, numbers.values())))):
        yield {
            name: document.sentences[numbers[name][start] : numbers[name][end]]
            for name, document in group.items()
        }


def _same_stretches(corpora: Mapping[str, Corpus]) -> list[_Stretch]:
    """Sentences of documents that differ are compared only if those are parts of one document, or
    if a file marks no documents. Otherwise a line that many notes have would count as shared."""
    groups = sorted(_same_documents(corpora), key=len, reverse=True)
    is_unmarked = any(each.tokenised and not each.has_documents for each in corpora.values())
    ids_hold = all(len({each.id for each in group.values()}) == 1 for group in groups)
    found, seen = defaultdict[Hashable, _Stretch](dict), Counter[Hashable]()
    for number, group in enumerate(groups):
        name, document = next(iter(group.items()))
        scope = None if is_unmarked else document.id if ids_hold else number
        for stretch in _stretches(group):
            text = (scope, _letters(stretch[name]))
            repeat = max(seen[text, each] for each in stretch)
            found[text, repeat].update(stretch)
            for each in stretch:
                seen[text, each] = repeat + 1
    return list(found.values())


def _token_edges(sentences: Sequence[Sentence]) -> list[int]:
    return list(accumulate(map(len, _solid_tokens(sentences)), initial=0))


def _spans_over(sentences: Sequence[Sentence], token_at: Mapping[int, int]) -> Iterator[TokenSpan]:
    edges, first = _token_edges(sentences), 0
    for sentence in sentences:
        for start, end, label, _ in sentence.spans:
            yield TokenSpan(token_at[edges[first + start]], token_at[edges[first + end]], label)
        first += len(sentence.tokens)


def _over_the_same_tokens(stretch: _Stretch) -> Passage:
    """A word is cut wherever anyone cut it."""
    edges = sorted({edge for each in stretch.values() for edge in _token_edges(each)})
    letters, token_at = _letters(next(iter(stretch.values()))), {e: n for n, e in enumerate(edges)}
    bare = spaced_sentence([letters[start:end] for start, end in pairwise(edges)])
    return {name: bare.with_spans(_spans_over(each, token_at)) for name, each in stretch.items()}


def shared_passages(corpora: Mapping[str, Corpus]) -> tuple[list[Passage], Counter[str]]:
    """The sentences that two or more labelled, and how many each was alone in labelling."""
    passages, alone = [], Counter[str]()
    for stretch in _same_stretches(corpora):
        if len(stretch) > 1:
            passages.append(_over_the_same_tokens(stretch))
        else:
            alone.update(stretch.keys())
    return passages, alone
