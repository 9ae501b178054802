"""Checking a redaction by eye: the doubtful places, and each in its text, to hide or reveal."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import streamlit as st

from slf_app.documents.corpus import Document, Sentence
from slf_app.documents.spans import CharacterSpan, Edit, spliced, wording
from slf_app.formats.objects.paths import Key
from slf_app.model.redaction.hiding import Doubt, Doubts, doubts_in
from slf_app.model.redaction.records import OWN_TEXT, Decision, Marking, path_in, with_decisions
from slf_app.model.redaction.redactor import Redactor, stand_ins
from slf_app.ui import state, widgets
from slf_app.ui.components import passages
from slf_app.ui.messages import counted, plain
from slf_app.workspace.colours import GREY

Decided = dict[tuple[int, Key], list[Decision]]

_PAGE_SENTENCES = 150
_NEIGHBOURS = 5
_LISTS = ("Likeliest misses", "Likeliest false alarms")


class FieldText(NamedTuple):
    """One text of a record, cut into sentences and with the model's places as its spans."""

    record: int
    key: Key
    document: Document


class Reviewed(NamedTuple):
    texts: list[FieldText]
    doubts: Doubts | None

    @classmethod
    def of(cls, redactor: Redactor, markings: Sequence[Marking], first: int) -> "Reviewed":
        """`first` is the number of the first record."""
        keys = [
            (number, marking, key)
            for number, marking in enumerate(markings, first)
            for key, text in marking.texts.items()
            if text.strip()
        ]
        cuts = redactor.hiding.tokeniser.cut([each.texts[key] for _, each, key in keys]).cuts()
        texts = []
        for (number, (document, strings, places, _), key), cut in zip(keys, cuts, strict=True):
            positions = [str(step + 1) for step in key[1:] if isinstance(step, int)]
            parts = [document.id, " ".join([path_in(document, key), *positions])]
            name = ", ".join(parts[: 1 + (len(strings) > 1)])
            given = document.cut if key == OWN_TEXT else None
            spans = tuple(each._replace(confidence=None) for each in places[key])
            marked = Document(name, strings[key], spans, cut=given or cut)
            texts.append(FieldText(number, key, marked))
        documents = [each.document for each in texts]
        return cls(texts, doubts_in(documents, redactor.hiding) if texts else None)


class _Review:
    """What is on the page. Its state lies in the session, under keys that begin with `key`."""

    def __init__(
        self, redactor: Redactor, reviewed: Reviewed, decisions: Decided, key: str
    ) -> None:
        self._redactor, self._texts, self._doubts = redactor, reviewed.texts, reviewed.doubts
        self._decisions, self._key = decisions, key

    def _places(self, text: FieldText) -> Sequence[CharacterSpan]:
        return with_decisions(text.document.spans, self._decisions.get(text[:2], ()))

    def _hidden_in(self, text: FieldText, start: int, end: int) -> list[CharacterSpan]:
        return [each for each in self._places(text) if each.start < end and start < each.end]

    def _is_hidden(self, doubt: Doubt) -> bool:
        return bool(self._hidden_in(self._texts[doubt.document], doubt.start, doubt.end))

    def _sentence_at(self, text: FieldText, position: int) -> int:
        return max(bisect_right(text.document.sentences, position, key=lambda s: s.start) - 1, 0)

    @property
    def _chosen(self) -> Doubt | None:
        return st.session_state.get(f"{self._key} place")

    def _go_to(self, place: Doubt) -> None:
        for name in ("place", "last doubt", "destination"):
            st.session_state[f"{self._key} {name}"] = place

    def _turn_the_page(self) -> None:
        """A widget heeds a new value only if it is set in the run that draws it."""
        if place := st.session_state.pop(f"{self._key} destination", None):
            page = self._sentence_at(self._texts[place.document], place.start) // _PAGE_SENTENCES
            st.session_state[f"{self._key} text"] = place.document
            st.session_state[f"{self._key} page {place.document}"] = page

    def _line(self, doubt: Doubt) -> passages.Line:
        """The place among its neighbours, marked as it now stands."""
        text, (_, start, end, _, chance) = self._texts[doubt.document], doubt
        sentence = text.document.sentences[self._sentence_at(text, start)]
        first, last = sentence.token_range(start, end)
        near = slice(max(first - _NEIGHBOURS, 0), last + _NEIGHBOURS)
        state_now = "hidden" if self._is_hidden(doubt) else "visible"
        span = CharacterSpan(start, end, f"{state_now} · {100 * chance:.2g}%")
        focus = (start, end) if doubt == self._chosen else (0, 0)
        shown = Sentence(sentence.tokens[near], sentence.starts[near])
        return passages.Line(text.document.text, shown, [span], focus=focus)

    def _ranking(self) -> Sequence[Doubt]:
        assert self._doubts is not None
        listed = self._doubts[_LISTS.index(widgets.section("doubts", _LISTS))]
        doubts = [  # a comma tells nobody's name
            each
            for each in listed
            if wording(self._texts[each.document].document.text[each.start : each.end])
        ]
        if not doubts:
            st.caption("The model has no such doubts.")
            return doubts
        lines, known = list(map(self._line, doubts)), state.label_colours()
        colours = {
            line.spans[0].label: known.get(doubt.label, GREY) if self._is_hidden(doubt) else GREY
            for line, doubt in zip(lines, doubts, strict=True)
        }
        with st.container(height=560):
            click = passages.clickable(lines, "doubts list", colours, lead=str(self._chosen))
        st.caption("Each has its chance of being a detail to hide. A click leads to it.")
        if click:
            self._go_to(
                next(d for d, line in zip(doubts, lines, strict=True) if line is click.line)
            )
            st.rerun()
        return doubts

    def _decide(self, text: FieldText, place: Doubt, label: str, hides: bool) -> None:
        decision = Decision(CharacterSpan(place.start, place.end, label), hides)
        others = (each for each in self._decisions.get(text[:2], ()) if each != decision)
        self._decisions[text[:2]] = [*others, decision]

    def _controls(self, number: int, doubts: Sequence[Doubt]) -> None:
        text, place = self._texts[number], self._chosen
        with st.container(horizontal=True, vertical_alignment="center"):
            if place and place.document == number:
                self._hide_or_reveal(text, place)
            else:
                st.caption("Click a word or a span to hide or reveal it.", width="content")
            last = st.session_state.get(f"{self._key} last doubt")
            position = doubts.index(last) + 1 if last in doubts else 0
            if position < len(doubts):
                key = f"{self._key} next {position}"
                st.button("Next place", key, on_click=self._go_to, args=(doubts[position],))

    def _hide_or_reveal(self, text: FieldText, place: Doubt) -> None:
        hidden = self._hidden_in(text, place.start, place.end)
        is_covered = any(each.start <= place.start and place.end <= each.end for each in hidden)
        # Both stay where they are, so that a double click cannot undo itself.
        for action, hides, is_done in (("Hide", True, is_covered), ("Reveal", False, not hidden)):
            st.button(
                action,
                f"{self._key} {action} {place}",
                disabled=is_done,
                on_click=self._decide,
                args=(text, place, place.label, hides),
            )
        words = text.document.text[place.start : place.end]
        st.markdown(f"“{plain(words[:40])}{'…' * (len(words) > 40)}”", width="stretch")

    def _after(self, text: FieldText, start: int, end: int) -> str:
        """Pseudonyms are numbered through the whole record, as in the download."""
        stand_in, edits = stand_ins(self._redactor.options), list[Edit]()
        for each in (each for each in self._texts if each.record == text.record):
            for first, last, label, _ in self._places(each):
                new = stand_in(each.document.text[first:last], label)
                if each is text and first < end and start < last:
                    edits.append(Edit(max(first - start, 0), last - start, new))
        return spliced(text.document.text[start:end], edits)

    def _choose_page(self) -> tuple[int, slice]:
        """The number of a text, and some of its sentences."""
        names = {number: each.document.id for number, each in enumerate(self._texts)}
        with st.container(horizontal=True):
            number = widgets.choose("Document", names, f"{self._key} text") if len(names) > 1 else 0
            count = len(self._texts[number].document.sentences)
            pages = {
                page: f"{first + 1:,} to {min(first + _PAGE_SENTENCES, count):,} of {count:,}"
                for page, first in enumerate(range(0, count, _PAGE_SENTENCES))
            }
            key = f"{self._key} page {number}"
            page = widgets.choose("Sentences", pages, key, width=210) if len(pages) > 1 else 0
        return number, slice(page * _PAGE_SENTENCES, (page + 1) * _PAGE_SENTENCES)

    def _clicked(self, number: int, click: passages.Click) -> Doubt:
        """A word that the model has no opinion on is hidden as a plain "HIDDEN"."""
        word = click.line.sentence.span(click.token, click.token + 1, "HIDDEN")
        return Doubt(number, *(click.span or word)[:3], 0.0)

    def _text(self, doubts: Sequence[Doubt]) -> None:
        self._turn_the_page()
        number, page = self._choose_page()
        self._controls(number, doubts)
        text, place = self._texts[number], self._chosen
        document, sentences = text.document, text.document.sentences
        focus = (place.start, place.end) if place and place.document == number else (0, 0)
        shown = Document("", document.text, tuple(self._places(text)), cut=sentences[page])
        lines = [
            passages.Line(document.text, sentence, spans, focus=focus, joined=True)
            for sentence, spans in zip(sentences[page], shown.by_sentence(), strict=True)
        ]
        with st.container(height=330):
            click = passages.clickable(lines, "before", lead=f"{number} {focus}")
        if click:
            st.session_state[f"{self._key} place"] = self._clicked(number, click)
            st.rerun()
        start = sentences[page.start].start if page.start else 0
        end = sentences[page.stop].start if page.stop < len(sentences) else len(document.text)
        st.caption("As it will be written")
        st.code(self._after(text, start, end), language=None, wrap_lines=True, height=150)

    def show(self) -> None:
        if self._doubts is None:
            self._text(())
        else:
            left, right = st.columns([2, 3])
            with left:
                doubts = self._ranking()
            with right:
                self._text(doubts)
        if count := sum(map(len, self._decisions.values())):
            label = f"Forget my {counted(count, 'decision')}"
            st.button(label, type="tertiary", on_click=self._decisions.clear)


def show(redactor: Redactor, reviewed: Reviewed, decisions: Decided, key: str) -> None:
    """Adds to the decisions. `key` must change when the texts do."""
    if reviewed.texts:
        _Review(redactor, reviewed, decisions, key).show()
