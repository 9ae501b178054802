"""Where the dashed spans come from. None of them is a label until its sentence is accepted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from slf_app.documents.spans import CharacterSpan, Stretch, in_order
from slf_app.features.gazetteer import Gazetteer
from slf_app.model.pipeline import Pipeline
from slf_app.workspace.annotating import learning, team
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.answers import Answer
from slf_app.workspace.annotating.queues import Pool
from slf_app.workspace.annotating.settings import Project

Suggestions = list[tuple[CharacterSpan, ...]]
Suggester = Callable[[Sequence[Item]], Suggestions]


def _beside(
    tagged: tuple[CharacterSpan, ...], listed: Sequence[CharacterSpan]
) -> tuple[CharacterSpan, ...]:
    """A model may give one place two labels. A list adds no second."""
    by_edges = {each[:2]: each for each in reversed(listed)}
    taken = {each[:2] for each in tagged}
    return (*tagged, *(e for e in listed if by_edges[e[:2]] is e and e[:2] not in taken))


@dataclass(frozen=True, eq=False)
class Advice:
    model: Pipeline | None = None
    sentences: int = 0
    """How many the model has learned from."""
    ranking: Sequence[int] = ()
    """The ids of the sentences that would teach most."""
    phrases: Mapping[str, Gazetteer] = field(default_factory=dict)
    """For each label, its word list and the spans marked so far."""
    stretches: Mapping[int, Stretch] = field(default_factory=dict)
    """By their sentences' ids, the doubtful stretches that would teach most."""
    likeliest: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """For each label, the accepted sentences in which nobody has looked for it."""

    def suggest(self, annotations: Annotations, items: Sequence[Item]) -> Suggestions:
        """A suggestion from a list has no confidence. The model's own come first."""
        listed = learning.listed_in(self.phrases, items)
        if not self.model:
            return [_beside((), each) for each in listed]
        return list(map(_beside, learning.found_by(self.model, annotations, items), listed))


class Remembering:
    """A finished model's suggestions. It may be slow, so it sees each sentence only once."""

    def __init__(self, model: Pipeline) -> None:
        self._advice = Advice(model)
        self._known: dict[tuple[int, int, tuple[str, ...]], tuple[CharacterSpan, ...]] = {}

    def suggest(self, annotations: Annotations, items: Sequence[Item]) -> Suggestions:
        keys = [(item.id, item.sentence.start, item.sentence.tokens) for item in items]
        new = {key: item for key, item in zip(keys, items, strict=True) if key not in self._known}
        found = self._advice.suggest(annotations, list(new.values()))
        self._known.update(zip(new, found, strict=True))
        return [self._known[key] for key in keys]


def usable(
    spans: Sequence[CharacterSpan], own: Sequence[CharacterSpan], project: Project
) -> tuple[CharacterSpan, ...]:
    """With the project's labels. Unless its spans nest, those are left out that touch one of the
    annotator's own or an earlier one. The annotator's label for a place is never doubled."""
    names, kept = project.matches({each.label for each in spans}), list(own)
    for span in (each._replace(label=names[each.label]) for each in spans if each.label in names):
        touched = Answer(span.start, span.end).touching(kept)
        twins = (each for each in touched if each[:2] == span[:2])
        is_doubled = any(each in own or each.label == span.label for each in twins)
        if not (is_doubled if project.nests else touched):
            kept.append(span)
    return in_order(kept[len(own) :])


def _of_later_label(
    item: Item, asked: Stretch, fresh: Sequence[CharacterSpan], project: Project
) -> tuple[CharacterSpan, ...]:
    """Less those that have had their yes or no."""
    names = project.matches({each.label for each in fresh})
    known = [each for each in item.answer.parts if all(map(each.is_for, asked.labels or ()))]
    wanted = [
        span
        for span in fresh
        if asked.is_for(names.get(span.label, ""))
        and not any(Answer(each.start, each.end).touches(span) for each in known)
    ]
    return usable(wanted, item.answer.spans, project)


def for_items(annotations: Annotations, items: Sequence[Item], suggester: Suggester) -> Suggestions:
    """A model repeats what it was taught, which may show a second annotator the first one's
    answer. So the second is offered just what the first was."""
    project, ids = annotations.project(), [item.id for item in items]
    unaided = Pool(annotations).doubled_among(ids) if project.doubled_unaided else set()
    earlier = team.accepted_answers(annotations, ids) if project.suggester != "imported" else {}

    def offer(item: Item, fresh: Sequence[CharacterSpan]) -> tuple[CharacterSpan, ...]:
        answer = item.answer
        if project.suggester == "none" or item.is_taken or item.id in unaided:
            return ()
        if item.asked and item.asked.labels:
            return _of_later_label(item, item.asked, fresh, project)
        if item.status not in ("new", "skipped"):
            fresh = ()
        elif answers := earlier.get(item.id):
            fresh = next(iter(answers.values())).offered
        unseen = [
            each for each in usable(fresh, (), project) if (*each[:3], None) not in answer.offered
        ]
        asked = Answer(*(item.asked or (answer.start, answer.end))[:2])
        done = [Answer(each.start, each.end) for each in answer.parts]
        unseen = [span for span in unseen if not any(each.touches(span) for each in done)]
        return usable(
            list(filter(asked.touches, [*answer.pending, *unseen])), answer.spans, project
        )

    return list(map(offer, items, suggester(items)))
