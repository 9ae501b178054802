"""Several corpora as one, each annotated for its own labels."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from slf_app.documents import limits
from slf_app.documents.corpus import Corpus
from slf_app.documents.label_sets import Portion, portions_of, unannotated_labels, with_unknown
from slf_app.errors import InputError, first_few, quote
from slf_app.formats.reader import near_twins

NO_LABELS = "none"
_MOST_NAMED = 5


class NamedCorpus(NamedTuple):
    name: str
    corpus: Corpus


Roles = Mapping[str, Sequence[NamedCorpus]]
"""The corpora to train on, and perhaps those for dev, test and silver."""


class LabelSet(NamedTuple):
    """What one of a run's corpora was annotated for."""

    key: str
    """The corpus's number among those to train on, from 1, or else its role."""
    name: str
    corpus: Corpus
    unknown: dict[Portion, list[str]]

    def title(self, portion: Portion) -> str:
        return f"{self.name}/{portion.name}".removesuffix("/./").removesuffix("/")

    def called(self, name: str) -> list[Portion]:
        """A path stands for its last parts, since the run knows no more of it."""
        path = PurePath(name).as_posix()

        def matches(own: str) -> bool:
            return name == own or f"/{path}".endswith(f"/{own.removesuffix('/')}")

        if name == self.key or matches(self.name):
            return list(self.unknown)
        return [each for each in self.unknown if each.name and matches(each.name)]


def label_sets(roles: Roles) -> list[LabelSet]:
    """As their spans suggest. Only the training data has a say on itself."""
    keyed = [
        (str(number) if role == "train" else role, *each, portions_of(each.corpus))
        for role, corpora in roles.items()
        for number, each in enumerate(corpora, 1)
    ]
    trained = [portion for key, *_, own in keyed if key.isdecimal() for portion in own]
    missing, found = unannotated_labels(trained), []
    for key, name, corpus, own in keyed:
        judged = missing if key.isdecimal() else unannotated_labels(own, trained)
        found.append(LabelSet(key, name, corpus, {each: judged[each] for each in own}))
    return found


def parse_unknown(rules: Sequence[str]) -> dict[str, list[str]]:
    """From `NAME=LABEL`, each perhaps followed by more labels of the same NAME."""
    said, name = defaultdict[str, list[str]](list), None
    for rule in rules:
        if "=" in rule:
            name, _, rule = (each.strip() for each in rule.partition("="))
        elif name is None and rule == NO_LABELS:
            continue
        elif name is None:
            raise InputError(
                f"Unknown labels: {quote(rule)} names no corpus. Write NAME=LABEL,LABEL; or NAME= "
                f"if it is annotated for every label; or {NO_LABELS} if all corpora are."
            )
        said[name] += [rule] if rule else []
    return said


def _overruled(
    sets: Sequence[LabelSet], rules: Sequence[str], labels: Sequence[str]
) -> dict[Portion, list[str]]:
    portions = [portion for each in sets for portion in each.unknown]
    given: dict[Portion, list[str]] = {each: [] for each in portions if NO_LABELS in rules[:1]}
    for name, unknown in parse_unknown(rules).items():
        if not (named := [portion for each in sets for portion in each.called(name)]):
            titles = [each.title(portion) for each in sets for portion in each.unknown]
            raise InputError(
                f"Unknown labels: no corpus or file is called {quote(name)}. Choose from "
                f"{', '.join(titles[:20])}, or give a training corpus's number from 1."
            )
        if odd := [each for each in unknown if each not in (*labels, NO_LABELS)]:
            raise InputError(
                f"Unknown labels: no corpus uses {quote(odd[0])}. Choose from {', '.join(labels)}."
            )
        given |= {portion: [each for each in labels if each in unknown] for portion in named}
    return given


def _notes(found: LabelSet, given: Mapping[Portion, list[str]]) -> Iterator[str]:
    """Portions that are treated alike share a note."""
    alike = defaultdict(list)
    for portion, judged in found.unknown.items():
        if unknown := given.get(portion, judged):
            alike[portion in given, ", ".join(unknown), ""].append(portion)
        if absent := [each for each in judged if each not in unknown]:
            alike[True, "", ", ".join(absent)].append(portion)
    for (is_given, unknown_labels, absent_labels), portions in alike.items():
        names = first_few([found.title(each) for each in portions], _MOST_NAMED)
        if absent_labels:
            yield f"Taken as truly absent from {names}, as you asked: {absent_labels}."
        elif is_given:
            yield f"Unknown in {names}, as you asked: {unknown_labels}."
        else:
            yield (
                f"Unknown in {names}: {unknown_labels}. Never used there but often elsewhere, so "
                "neither learned nor scored as absent there. To overrule this, use "
                "--unknown-labels or the Train page."
            )


def joined(corpora: Sequence[NamedCorpus]) -> Corpus:
    """Given tokens stay only if all have them. Ids are told apart by their corpus's number."""
    first = corpora[0]
    if len(corpora) == 1:
        return first.corpus
    for other in corpora:
        if other.corpus.task != first.corpus.task:
            tokens, spans = (first, other) if first.corpus.task == "tokens" else (other, first)
            raise InputError(
                f"{tokens.name} has one tag a token, but {spans.name} has spans, so one model "
                "cannot learn both. Choose the same kind of tag column in each."
            )
    documents = tuple(
        replace(document, id=f"{number}/{document.id}")
        for number, each in enumerate(corpora, 1)
        for document in each.corpus.documents
    )
    whole = Corpus(documents, first.corpus.task, all(each.corpus.tokenised for each in corpora))
    if len(whole.labels) > limits.LABELS:
        raise InputError(
            f"Together the corpora have {len(whole.labels):,} different labels, past the limit "
            f"of {limits.LABELS}. Merge some with --relabel."
        )
    return whole


def _joining_notes(corpora: Sequence[NamedCorpus], whole: Corpus) -> Iterator[str]:
    if len(corpora) == 1:
        return
    for twins in near_twins(whole.labels):
        yield (
            f"Warning: the labels {' and '.join(map(quote, twins))} look like one, but are learned "
            "apart. Merge them with --relabel OLD=NEW."
        )
    if not whole.tokenised and (cut := [name for name, each in corpora if each.tokenised]):
        yield f"The tokens of {', '.join(cut)} are cut afresh, like the other corpora's text."


def _told_apart(corpora: Sequence[NamedCorpus]) -> list[NamedCorpus]:
    uses = Counter(each.name for each in corpora)
    return [
        NamedCorpus(f"{name} ({number})" if uses[name] > 1 else name, corpus)
        for number, (name, corpus) in enumerate(corpora, 1)
    ]


def corpora_by_role(roles: Roles, rules: Sequence[str] = ()) -> tuple[dict[str, Corpus], list[str]]:
    """One corpus for each role, and notes on what is unknown in them. `rules` overrule that."""
    sets = label_sets({role: _told_apart(each) for role, each in roles.items()})
    labels = sorted({label for each in sets for label in each.corpus.labels})
    given, marked = _overruled(sets, rules, labels), defaultdict(list)
    for found in sets:
        unknown = {each: given.get(each, judged) for each, judged in found.unknown.items()}
        role = "train" if found.key.isdecimal() else found.key
        marked[role].append(NamedCorpus(found.name, with_unknown(found.corpus, unknown, labels)))
    corpora = {role: joined(each) for role, each in marked.items()}
    notes = [note for each in sets for note in _notes(each, given)]
    for role, each in marked.items():
        notes += _joining_notes(each, corpora[role])
    return corpora, notes
