"""Exports that hold a text several times: for each annotator, for each span or for each save.

Training on every copy would count the unlabelled ones as negatives, and set the others against
each other. So copies are gathered, and one person's work on each text goes into the corpus.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from slf_app.documents.spans import EVERYWHERE, CharacterSpan, Stretch
from slf_app.errors import InputError, quote
from slf_app.formats.alterations import Alteration
from slf_app.formats.records import CURATION, Marked, Tagged

Work = Marked | Tagged
Versions = dict[str, Work]
"""One text, as each annotator labelled it."""
SAME_AGAIN = "Same text with the same spans again, read once"
DIFFERING = "Text that annotators labelled differently; one version was read (see --annotator)"


def _spans(work: Work) -> set[Hashable]:
    if isinstance(work, Marked):
        return {mark.span for mark in work.marks or ()}
    tags = (tag for sentence in work.sentences for tag in sentence.tags or ())
    listed = {(at, span) for at, each in enumerate(work.sentences) for span in each.spans}
    return {*listed, *((position, tag) for position, tag in enumerate(tags) if tag != "O")}


def _author(work: Work) -> str:
    """doccano names no one in its records, but names each member's file."""
    return (
        work.source.annotator or work.provenance.annotator or str(work.source.path.with_suffix(""))
    )


def _is_named(work: Work) -> bool:
    return bool(work.source.annotator or work.provenance.annotator)


def _keyed(documents: Sequence[Work]) -> Iterator[tuple[Hashable, Work]]:
    """A text that one person labelled under two ids occurs twice in the corpus, and stays twice."""
    items = defaultdict[Hashable, dict[Hashable, int]](dict)
    for number, each in enumerate(documents):
        if each.source.document:
            yield each.source.document, each
        elif isinstance(each, Marked) and each.provenance.may_repeat:
            item = each.provenance.item or each.id or number
            seen = items[each.text, each.source]
            yield (each.text, seen.setdefault(item, len(seen))), each
        else:
            yield number, each


def _known_from(parts: list[Marked], spans: list[CharacterSpan]) -> tuple[Stretch, ...]:
    """Rows of a table of spans cover their text. Yes-or-no answers cover only what was asked."""
    asked = [each.annotated for each in parts if each.annotated != EVERYWHERE]
    if not asked or any(each.annotated == EVERYWHERE and not each.marks for each in parts):
        return EVERYWHERE
    known = {Stretch(*span[:2]) for span in spans}
    known |= {stretch for each in asked for stretch in each if stretch.labels}
    return tuple(sorted(known, key=lambda each: (each[:2], sorted(each.labels or ()))))


def _one_persons(answers: list[Work], changes: list[Alteration]) -> Work:
    """Answers about one span each add up. Of whole answers, the latest counts."""
    if len(answers) == 1:
        return answers[0]
    whole = [each for each in answers if not each.provenance.partial]
    answered = [each for each in whole if _spans(each) or each.provenance.when] or whole
    latest = max(reversed(answered or answers[:1]), key=lambda each: each.provenance.rank)
    for other in whole:
        if other is not latest:
            lost = len(_spans(other) - _spans(latest))
            changes.append(Alteration("Earlier annotation, left out", other.place, "", lost))
    if isinstance(latest, Tagged) or len(whole) == len(answers):
        return latest
    parts = [each for each in answers if isinstance(each, Marked) and each.provenance.partial]
    marks = {mark.span: mark for mark in latest.marks or ()}
    for each in sorted(parts, key=lambda part: part.provenance.when):
        for start, end, labels in each.annotated:  # a no takes back an earlier yes
            for label in labels or () if not whole else ():
                marks.pop(CharacterSpan(start, end, label), None)
        marks |= {mark.span: mark for mark in each.marks or ()}
    annotated = latest.annotated if whole else _known_from(parts, list(marks))
    kind = "Records of one text, each with some of its spans, joined"
    changes.append(Alteration(kind, latest.place, f"{len(answers):,} records", 0))
    return replace(latest, marks=list(marks.values()), annotated=annotated)


def _without_idle_copies(versions: Versions, changes: list[Alteration]) -> Versions:
    """In a file that has every text, one without spans may never have been opened."""
    if len(versions) == 1 or not any(map(_spans, versions.values())):
        return versions
    kept = {name: each for name, each in versions.items() if _spans(each) or _is_named(each)}
    kind = "Unlabelled copy of a text that someone else labelled, left out"
    changes += [
        Alteration(kind, versions[name].place, "", 0) for name in versions if name not in kept
    ]
    return kept


def gathered(documents: Sequence[Work], changes: list[Alteration]) -> list[Versions]:
    """Each text's versions, all under one id."""
    texts = defaultdict[Hashable, dict[str, list[Work]]](dict)
    for key, each in _keyed(documents):
        texts[key].setdefault(_author(each), []).append(each)
    found = []
    for number, by_author in enumerate(texts.values(), 1):
        versions = {name: _one_persons(each, changes) for name, each in by_author.items()}
        first = next(iter(versions.values()))
        for each in versions.values():
            if isinstance(each, Marked):
                each.id = first.source.document or first.id or str(number)
        found.append(_without_idle_copies(versions, changes))
    return found


def work_by_annotator(texts: Sequence[Versions]) -> dict[str, list[Work]]:
    """Empty if the export names nobody. Files that share no text are parts, not people."""
    works = defaultdict[str, list[Work]](list)
    for versions in texts:
        for name, each in versions.items():
            works[name].append(each)
    sharing = {name for versions in texts if len(versions) > 1 for name in versions}
    return {
        name: work
        for name, work in sorted(works.items())
        if name != CURATION and (_is_named(work[0]) or (name in sharing and any(map(_spans, work))))
    }


def work_of(name: str, works: dict[str, list[Work]], place: str) -> list[Work]:
    if name not in works:
        advice = f"Choose from {', '.join(map(quote, works))}." if works else "It names nobody."
        raise InputError(f"{place}: it has no annotator {quote(name)}. {advice}")
    return works[name]


def one_of_each(texts: Sequence[Versions], changes: list[Alteration]) -> list[Work]:
    """The settled version, else the latest, else of those with spans the busiest annotator's."""
    labelled = Counter(name for versions in texts for name in versions if _spans(versions[name]))
    chosen = []
    for versions in texts:
        ranks = {
            name: (name == CURATION, each.provenance.rank, bool(_spans(each)), labelled[name])
            for name, each in versions.items()
        }
        best = max(ranks, key=ranks.__getitem__)
        chosen.append(versions[best])
        for name, other in versions.items():
            if name != best:
                changes.append(_set_aside(name, other, best, versions[best]))
    return chosen


def _set_aside(name: str, work: Work, best: str, chosen: Work) -> Alteration:
    if _spans(work) == _spans(chosen):
        return Alteration(SAME_AGAIN, work.place, "", 0)
    detail = f"{quote(best)} was read, and {quote(name)} was not"
    return Alteration(DIFFERING, work.place, detail, len(_spans(work) - _spans(chosen)))
