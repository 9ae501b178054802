"""Finding the text that several annotators' corpora have in common.

Texts are known by their characters less the white space, so neither their order, nor their
format, nor their tokens need be the same.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

from slf_app.documents.corpus import Corpus, Document, Sentence, TokenSpan, spaced_sentence
from slf_app.evaluation.agreement import Passage

_Stretch = dict[str, Sequence[Sentence]]
"""The same characters, in each annotator's own sentences."""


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
