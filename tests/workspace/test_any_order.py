"""A team and its owner act in random order, and the workspace is checked after every step against
a plain record of who said what of each character."""

import random
from dataclasses import dataclass, replace

import pytest
from labelling import Tab, corpus_now, rename, start_project

from slf_app.documents.spans import CharacterSpan
from slf_app.formats.reader import read_corpus
from slf_app.formats.writer import Output, corpus_to_bytes
from slf_app.workspace.annotating import exports, history, labels, team
from slf_app.workspace.annotating.answers import SETTLED
from slf_app.workspace.trash import Trash
from slf_app.workspace.workspace import Workspace

TEXTS = {
    "note 1": "😀 Ada  Ek met Bo.\nThey left. It rained on anti-Bo folk.\n",
    "note 2": " Nobody came. Rome is far.",
}
STEPS = {"answer": 10, "rule": 2, "join": 3, "split": 3, "undo": 3, "rename": 1, "merge": 1}
STEPS |= {"remove": 1, "delete": 1, "reopen": 1}


@dataclass
class Said:
    layer: int
    document: str
    characters: set
    status: str
    spans: set
    """With each label by the name that it began with."""
    counts: bool = True


def solid_offsets(text, start, end):
    return {at for at in range(start, min(end, len(text))) if not text[at].isspace()}


def as_sets(corpus):
    """By document: its spans, and the characters that are annotated."""
    return {
        each.id: (
            {span[:3] for span in each.spans},
            {at for start, end, _ in each.annotated for at in solid_offsets(each.text, start, end)},
        )
        for each in corpus.documents
    }


class Team:
    def __init__(self, workspace, rng):
        self.workspace, self.rng, self.said, self.undoable = workspace, rng, [], []
        self.owner = start_project(workspace, *TEXTS.values(), doubled_percent=100)
        self.people = [replace(self.owner, annotator=team.add_member(self.owner, n)) for n in "AB"]
        self.people.append(self.owner)
        self.tabs = {each.layer: Tab(each) for each in [*self.people, self.owner.settled()]}
        self.names = {"P": "P", "L": "L"}

    def given(self, layer, document):
        """The layer's spans under today's names, and each character's status."""
        spans, statuses = set(), {}
        for said in self.said:
            if said.counts and (said.layer, said.document) == (layer, document):
                spans = {s for s in spans if not said.characters & set(range(*s[:2]))} | said.spans
                if said.status != "edited":
                    statuses |= dict.fromkeys(said.characters, said.status)
        return {(start, end, self.names[label]) for start, end, label in spans}, statuses

    def accepted(self, layer, document):
        spans, statuses = self.given(layer, document)
        known = {at for at, status in statuses.items() if status == "accepted"}
        return {each for each in spans if known & set(range(*each[:2]))}, known

    def somewhere(self, person):
        item = self.rng.choice(person.containing(""))
        return item, list(TEXTS)[item.stored.document]

    def answer(self, person=None):
        rng, person = self.rng, person or self.rng.choice(self.people)
        item, name = self.somewhere(person)
        own = solid_offsets(TEXTS[name], item.sentence.start, item.sentence.end)
        near = sorted(solid_offsets(TEXTS[name], max(min(own) - 6, 0), max(own) + 6))
        spans = set()
        for _ in range(rng.choice([0, 0, 1, 2])):  # they may nest, cross and end inside a word
            first, last = sorted([rng.choice(sorted(own)), rng.choice(near)])
            spans.add(
                (first, last + 1, rng.choice("PL" if len({*self.names.values()}) > 1 else "P"))
            )
        status = "accepted"
        if not person.settles:
            status = rng.choice([status] * 4 + ["flagged", "skipped", "edited"])
        sent = [CharacterSpan(start, end, self.names[label]) for start, end, label in spans]
        tab = self.tabs[person.layer]
        assert not tab.send(item, status=status, spans=sent).refusal
        self.said.append(Said(person.layer, name, own, status, spans))
        self.undoable.append((tab, len(tab.sent), item, self.said[-1]))

    def rule(self):
        self.answer(self.owner.settled())

    def reshape(self, action):
        tab = self.rng.choice(list(self.tabs.values()))
        item, _ = self.somewhere(tab.annotations)
        if not tab.send(item, action, at=self.rng.randrange(len(item.sentence.tokens))).refusal:
            self.undoable.append((tab, len(tab.sent), item, None))

    def join(self):
        self.reshape("join")

    def split(self):
        self.reshape("split")

    def undo(self):
        if self.undoable:
            tab, number, item, said = self.undoable.pop(self.rng.randrange(len(self.undoable)))
            refusal = tab.send(item, "undo", target=number).refusal
            if said:
                assert not refusal
                said.counts = False

    def rename(self):
        if len({*self.names.values()}) > 1:
            old = self.names
            self.names = dict(zip("PL", self.rng.sample(["P", "L", "X", "Y"], 2), strict=True))
            rename(self.owner, **{old[each]: self.names[each] for each in "PL"})

    def merge(self):
        if len({*self.names.values()}) > 1:
            self.unmerged, self.names = self.names, dict.fromkeys("PL", self.names["P"])
            rename(self.owner, may_merge=True, **{self.unmerged["L"]: self.names["P"]})
        else:
            labels.undo(self.owner, labels.last_change(self.owner)[0])
            self.names = self.unmerged

    def remove(self):
        team.remove_member(self.owner, self.rng.choice(self.people[:2]).annotator)

    def delete(self):
        trash = Trash(self.workspace)
        project = next(each for each in trash.outside() if each.id == self.owner.corpus_id)
        trash.put(project)
        trash.restore(project)

    def reopen(self):
        """What is derived step by step is what the whole history gives."""
        self.workspace = Workspace(self.workspace.folder)
        query = (
            "SELECT sentence, layer, status, content FROM current_answers "
            "WHERE (status, content) != ('new', '{}') ORDER BY 1, 2"
        )
        before = list(map(tuple, self.owner.rows(query)))
        with self.workspace.database.writing() as connection:
            history.derive_all(connection, self.owner.corpus_id)
        assert list(map(tuple, self.owner.rows(query))) == before

    def check_own_work(self):
        for person in self.people:
            wanted = {name: self.accepted(person.layer, name) for name in TEXTS}
            found = as_sets(exports.corpus_of(person))
            assert found == {name: each for name, each in wanted.items() if each[1]}
            for item in person.containing(""):
                name = list(TEXTS)[item.stored.document]
                spans, statuses = self.given(person.layer, name)
                own = solid_offsets(TEXTS[name], item.sentence.start, item.sentence.end)
                parts = {statuses.get(at, "new") for at in own}
                assert item.status in parts and (item.status != "accepted" or len(parts) == 1)
                touching = {each for each in spans if own & set(range(*each[:2]))}
                assert {each[:3] for each in item.answer.spans} == touching

    def check_corpus(self, path):
        corpus = corpus_now(self.workspace, self.owner)
        found = as_sets(corpus)
        assert all(each.text == TEXTS[each.id] for each in corpus.documents)
        for name in TEXTS:
            (spans, known), (ruled, ruling) = (
                found.get(name, (set(), set())),
                self.accepted(SETTLED, name),
            )
            assert ruling <= known
            assert {each for each in spans if ruling & set(range(*each[:2]))} == ruled
            work = [self.accepted(each.layer, name) for each in self.people]
            assert known <= ruling.union(*(each for _, each in work))
            for span in spans - ruled:
                assert all(span in own for own, seen in work if seen & set(range(*span[:2])))
        for item in self.owner.settled().with_status("accepted"):
            spans, known = found[name := list(TEXTS)[item.stored.document]]
            assert solid_offsets(TEXTS[name], item.sentence.start, item.sentence.end) <= known
            shown = item.answer.spans
            assert shown == item.answer.touching(CharacterSpan(*each) for each in spans)
        if corpus.labels:
            path.write_bytes(corpus_to_bytes(corpus, Output("spans")))
            back = read_corpus(path).corpus
            assert as_sets(back) == found
            assert [each.text for each in back.documents] == [TEXTS[name] for name in found]
        return found


@pytest.mark.parametrize("seed", [0, 2, 4, 5])
def test_texts_answers_and_exports_hold_whatever_is_done(workspace, tmp_path, seed):
    rng = random.Random(seed)
    state, corpus = Team(workspace, rng), {}
    for step in rng.choices(list(STEPS), list(STEPS.values()), k=45):
        getattr(state, step)()
        state.check_own_work()
        before, corpus = corpus, state.check_corpus(tmp_path / "export.jsonl")
        if step in ("join", "split", "remove", "delete", "reopen"):
            assert corpus == before, step
    assert corpus
