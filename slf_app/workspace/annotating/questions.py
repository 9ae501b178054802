"""Asking for less than a whole answer: a sentence's doubtful stretch, or a label that was added
after the sentence was accepted. What is not asked stays unknown."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from slf_app.documents.corpus import Sentence
from slf_app.documents.spans import Stretch
from slf_app.learners.layers import LayeredTagger
from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.selection import doubtful_stretches
from slf_app.tokens.batch import Batch
from slf_app.workspace.annotating import queues, team
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.answers import OWNER, SETTLED, Answer
from slf_app.workspace.annotating.queues import Pool, Position

_STRETCHES, _AHEAD = 400, 60
_SCORING_PERIOD = 20  # a whole sentence takes as long as several stretches
_ACCEPTED = (
    "FROM current_answers own CROSS JOIN current_answers whole ON whole.sentence = own.sentence "
    f"AND whole.layer = {SETTLED} WHERE own.corpus = :corpus AND own.layer = :layer "
    "AND own.status = 'accepted' AND whole.status = 'accepted' "
    f"AND (:layer = {SETTLED} OR NOT whole.is_ruled)"
)


def _known_tokens(sentence: Sentence, answer: Answer, label: str | None = None) -> np.ndarray:
    """Whether each is in a span, or in a part that was accepted: for this label, or for any."""
    is_known = np.zeros(len(sentence.tokens), bool)
    known = [each[:2] for each in answer.accepted_parts if label is None or each.is_for(label)]
    known += [each[:2] for each in answer.spans if label in (None, each.label)]
    for start, end in known:
        is_known[slice(*sentence.token_range(start, end))] = True
    return is_known


def most_doubtful(
    tagger: SequenceTagger | LayeredTagger,
    sentences: Mapping[int, Sentence],
    begun: Sequence[Item],
    rng: np.random.Generator,
) -> dict[int, Stretch]:
    """By the sentence's id, the best first. No word of the `begun` ones is asked for twice."""
    answers = {item.id: item.answer for item in begun}
    ids, batch = list(sentences), Batch.of(list(sentences.values()), tagger.columns)
    is_known, found = np.zeros(batch.token_count, bool), {}
    for number in (at for at, each in enumerate(ids) if each in answers):
        tokens = slice(*batch.bounds[number : number + 2])
        is_known[tokens] = _known_tokens(sentences[ids[number]], answers[ids[number]])
    for start, end in islice(doubtful_stretches(tagger, batch, is_known, rng), _STRETCHES):
        number = int(batch.sentence_of(np.array([start]))[0])
        first, last = (int(each - batch.bounds[number]) for each in (start, end))
        found[ids[number]] = Stretch(*sentences[ids[number]].span(first, last, "")[:2])
    return found


def by_stretches(
    annotations: Annotations, stretches: Mapping[int, Stretch], position: Position
) -> list[Item]:
    """The scoring sample stays whole, and so does what two annotators are compared on."""

    def draw(pool: Pool, count: int) -> list[Item]:
        return pool.ranked(count, list(stretches), _SCORING_PERIOD)

    items = queues.sentences(annotations, "stretches", draw, position)
    doubled = Pool(annotations).doubled_among([item.id for item in items])
    return [
        item if item.id in doubled else item._replace(asked=stretches.get(item.id))
        for item in items
    ]


def answering(annotations: Annotations) -> Annotations:
    """An annotator goes over their own answers for a later label, and a team's owner over all."""
    is_for_all = annotations.annotator == OWNER and team.is_team(annotations)
    return annotations.settled() if is_for_all else annotations


def later_labels(annotations: Annotations) -> Counter[str]:
    """For each label, in how many accepted sentences nobody has looked for it."""
    project, counts = annotations.project(), Counter[str]()
    query = f"SELECT json_extract(whole.content, '$.labels'), count(*) {_ACCEPTED} GROUP BY 1"
    for known, count in annotations.rows(query) if project.task == "spans" else ():
        ids = json.loads(known or "[]")
        counts.update({each.name: count for each in project.labels if each.id not in ids})
    return counts


def lacking(annotations: Annotations, label: str) -> list[int]:
    """The ids of the accepted sentences in which nobody has looked for the label."""
    query = (
        f"SELECT own.sentence {_ACCEPTED} AND :label NOT IN "
        "(SELECT value FROM json_each(whole.content, '$.labels')) ORDER BY 1"
    )
    number = annotations.project().label_ids().get(label)
    return [row[0] for row in annotations.rows(query, label=number)]


def likeliest(
    tagger: SequenceTagger | LayeredTagger, items: Sequence[Item]
) -> dict[str, list[int]]:
    """For each of the tagger's labels, the sentences that lack it, by their likeliest open word."""
    labels = tagger.tag_set.labels
    if not (items := [item for item in items if not item.answer.labels.issuperset(labels)]):
        return {}
    sentences, ranked = [item.sentence for item in items], {}
    batch = Batch.of(sentences, tagger.columns)
    probabilities = tagger.label_probabilities(batch, len(labels))
    for number, label in enumerate(labels):
        if unasked := [at for at, item in enumerate(items) if label not in item.answer.labels]:
            chances = probabilities[:, number].copy()
            for at in unasked:
                own = chances[batch.bounds[at] : batch.bounds[at + 1]]
                own[_known_tokens(sentences[at], items[at].answer, label)] = 0
            best = np.maximum.reduceat(chances, batch.bounds[:-1])
            ranked[label] = [items[at].id for at in sorted(unasked, key=lambda at: -best[at])]
    return ranked


def for_later_label(
    annotations: Annotations, label: str, ranking: Sequence[int], position: Position
) -> list[Item]:
    """A sentence that awaits its second answer is left to that, which is for every label."""
    ids = lacking(annotations, label)
    wanted = set(ids).difference(position.passed)
    if annotations.settles:
        own = Pool(replace(annotations, settles=False), respected=0)
        wanted.difference_update(own.awaiting_a_second_answer())
    ordered = dict.fromkeys(each for each in [*ranking, *ids] if each in wanted)
    return [
        item._replace(asked=Stretch(item.answer.start, item.answer.end, frozenset([label])))
        for item in annotations.among(islice(ordered, _AHEAD))
    ]
