"""Which labels a file was annotated for. Few files say, so it is judged by the labels they use."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import EVERYWHERE

_EXPECTED = 10  # spans, at the others' rate. Fewer may well be missing, since they come in bursts.
_CHANCE = 0.01
_LONG_TEXT = 20_000


@dataclass(frozen=True, eq=False)
class Portion:
    """Documents that were presumably all annotated for the same labels."""

    name: str
    """Its file or folder. Empty if it is the whole corpus."""
    corpus: Corpus
    numbers: Sequence[int]

    @cached_property
    def documents(self) -> list[Document]:
        return [self.corpus.documents[at] for at in self.numbers]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(span.label for each in self.documents for span in each.spans)

    @cached_property
    def _characters(self) -> int:
        return sum(len(each.text) for each in self.documents)

    @cached_property
    def _partly_annotated(self) -> list[Document]:
        return [each for each in self.documents if each.annotated != EVERYWHERE]

    def size(self, label: str) -> int:
        """The characters that pass for annotated for this label."""
        holes = (hole for each in self._partly_annotated for hole in each.unknown(label))
        return self._characters - sum(end - start for start, end in holes)


def portions_of(corpus: Corpus) -> list[Portion]:
    """Its files. One text may well lack a label, so files of one short text go by their folder."""
    texts, groups = Counter(each.file for each in corpus.documents), defaultdict(list)
    for number, each in enumerate(corpus.documents):
        is_one_text = texts[each.file] == 1 and len(each.text) < _LONG_TEXT
        groups[f"{PurePosixPath(each.file).parent}/" if is_one_text else each.file].append(number)
    return [Portion(name * (len(groups) > 1), corpus, each) for name, each in groups.items()]


def unannotated_labels(
    portions: Sequence[Portion], others: Sequence[Portion] = ()
) -> dict[Portion, list[str]]:
    """For each portion, the labels that it never uses although the rest, with `others`, use them
    too often for that to be chance. Where every token has a tag, none can have been passed over."""
    missing: dict[Portion, list[str]] = {each: [] for each in portions}
    evidence = [*portions, *others]
    for label in sorted({label for each in evidence for label in each.counts}):
        lacking = [x for x in portions if label not in x.counts and x.corpus.task == "spans"]
        users = [each for each in evidence if label in each.counts] if lacking else []
        count = sum(each.counts[label] for each in users)
        size = max(sum(each.size(label) for each in users), 1)
        for portion in lacking:
            ratio = portion.size(label) / size
            if count * ratio >= _EXPECTED and (1 + ratio) ** -count < _CHANCE:
                missing[portion].append(label)
    return missing


def with_unknown(
    corpus: Corpus, unknown: Mapping[Portion, Collection[str]], labels: Iterable[str]
) -> Corpus:
    """Its portions are then annotated for the rest of `labels` at most."""
    documents, every = list(corpus.documents), frozenset(labels)
    for portion, missing in unknown.items():
        known = every.difference(missing)
        for at in portion.numbers if missing else ():
            narrowed = (each.only_for(known) for each in documents[at].annotated)
            annotated = tuple(each for each in narrowed if each.labels)
            documents[at] = replace(documents[at], annotated=annotated)
    return replace(corpus, documents=tuple(documents)) if any(unknown.values()) else corpus


def annotated_only_for(corpus: Corpus, labels: Iterable[str]) -> Corpus:
    """Any other label is then unknown in it."""
    own = frozenset(labels)
    documents = (
        replace(each, annotated=tuple(stretch.only_for(own) for stretch in each.annotated))
        for each in corpus.documents
    )
    return replace(corpus, documents=tuple(documents))
