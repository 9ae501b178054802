"""Where the dashed spans come from. None of them is a label until its sentence is accepted."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from slf_app.documents.corpus import Sentence, TokenSpan
from slf_app.documents.edits import overlaid, token_spans
from slf_app.features.gazetteer import Gazetteer
from slf_app.model.pipeline import Pipeline
from slf_app.workspace.annotating import learning, team
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.queues import Pool
from slf_app.workspace.annotating.settings import Project

Suggestions = list[tuple[TokenSpan, ...]]
Suggester = Callable[[Sequence[Item]], Suggestions]


@dataclass(frozen=True, eq=False)
class Advice:
    model: Pipeline | None = None
    sentences: int = 0
    """How many the model has learned from."""
    ranking: Sequence[int] = ()
    """The ids of the sentences that would teach most."""
    phrases: Mapping[str, Gazetteer] = field(default_factory=dict)
    """For each label, its word list and the spans marked so far."""

    def suggest(self, annotations: Annotations, items: Sequence[Item]) -> Suggestions:
        """A suggestion from a list has no confidence. The model's own come first."""
        found = learning.listed_in(self.phrases, items)
        if self.model:
            tagged = learning.found_by(self.model, annotations, items)
            found = [own + listed for own, listed in zip(tagged, found, strict=True)]
        return [
            token_spans(s, (each for each in spans if s.start <= each.start and each.end <= s.end))
            for s, spans in zip((item.sentence for item in items), found, strict=True)
        ]


class Remembering:
    """A finished model's suggestions. It may be slow, so it sees each sentence only once."""

    def __init__(self, model: Pipeline) -> None:
        self._advice = Advice(model)
        self._known: dict[tuple[int, int, tuple[str, ...]], tuple[TokenSpan, ...]] = {}

    def suggest(self, annotations: Annotations, items: Sequence[Item]) -> Suggestions:
        keys = [(item.id, item.sentence.start, item.sentence.tokens) for item in items]
        new = {key: item for key, item in zip(keys, items, strict=True) if key not in self._known}
        found = self._advice.suggest(annotations, list(new.values()))
        self._known.update(zip(new, found, strict=True))
        return [self._known[key] for key in keys]


def label_matches(project: Project, foreign: Iterable[str]) -> dict[str, str]:
    """For each of a model's or a file's labels, the project's of that name in any letter case."""
    own = [label.name for label in project.labels]
    names = {name.casefold(): name for name in own}
    return {
        name: name if name in own else names[name.casefold()]
        for name in foreign
        if name.casefold() in names
    }


def _usable(spans: Sequence[TokenSpan], sentence: Sentence, project: Project) -> list[TokenSpan]:
    """With the project's labels, and clear of each other and of the sentence's own spans."""
    names, clear = label_matches(project, {each.label for each in spans}), sentence.spans
    for span in spans:
        if span.label in names:
            clear = overlaid([span._replace(label=names[span.label])], clear)
    return [span for span in clear if span not in sentence.spans]


def for_items(
    annotations: Annotations, items: Sequence[Item], suggester: Suggester
) -> list[list[TokenSpan]]:
    """A model repeats what it was taught, which may show a second annotator the first one's
    answer. So the second is offered just what the first was."""
    project, ids = annotations.project(), [item.id for item in items]
    unaided = Pool(annotations).doubled_among(ids) if project.doubled_unaided else set()
    is_from_a_model = project.suggester not in ("imported", "none")
    earlier = team.accepted_answers(annotations, ids) if is_from_a_model else {}

    def offer(item: Item, fresh: Sequence[TokenSpan]) -> Sequence[TokenSpan]:
        if item.answer.offered:
            return token_spans(item.sentence, item.answer.pending)
        if item.status not in ("new", "skipped") or item.id in unaided:
            return ()
        if answers := earlier.get(item.id):
            return token_spans(item.sentence, next(iter(answers.values())).offered)
        return fresh

    return [
        _usable(offer(item, fresh), item.sentence, project)
        for item, fresh in zip(items, suggester(items), strict=True)
    ]
