"""A model is a list of stages. Whatever tags or scores goes through here, so that no stage is
ever missed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import ClassVar, Self, TypeVar

import numpy as np
from pydantic import model_validator

from slf_app.documents.corpus import Corpus, Document, Task
from slf_app.documents.layers import FLAT
from slf_app.documents.limits import in_blocks
from slf_app.documents.spans import EVERYWHERE, CharacterSpan
from slf_app.evaluation.gold_set import GoldSet, as_given
from slf_app.features.embedding import Embedding
from slf_app.learners.layers import LayeredTagger
from slf_app.learners.tagger import FeatureTagger, SequenceTagger, Tagger
from slf_app.model.card import Card, warnings_of
from slf_app.model.fused.engine import FusedTagger, Scored, SpanRow
from slf_app.model.held_out import HeldOut
from slf_app.model.migrations import MIGRATIONS
from slf_app.model.profile import InputCheck, TextProfile
from slf_app.model.respelling import Respelling, View
from slf_app.model.rules.overrides import Overrides, TextSpans, TokenOverrides
from slf_app.model.rules.rule import ANY_LABEL, Rule, Rules, Search, with_model_labels
from slf_app.model.stages import (
    Cutting,
    Hinting,
    Preparing,
    Ruling,
    Stage,
    StoredStage,
    Tagging,
    prepared,
)
from slf_app.stored import Migrations, Stored, require
from slf_app.tokens.batch import Batch, Spans, with_found
from slf_app.tokens.gaps import NEW_LINE
from slf_app.tokens.tag_set import TagSet
from slf_app.tokens.tokeniser import Tokenised, Tokeniser

S = TypeVar("S", bound=Stage)
_FUSED_CHARS = 2**15  # the routine's arrays for so much text stay in a core's own cache
_BATCH_CHARS = 2**20


class Pipeline(Stored):
    stages: tuple[StoredStage, ...]
    card: Card = Card()
    held_out: HeldOut | None = None
    profile: TextProfile | None = None
    migrations: ClassVar[Migrations] = MIGRATIONS

    @classmethod
    def stored_name(cls) -> str:
        return "Model"

    @classmethod
    def of(
        cls,
        tokeniser: Tokeniser,
        tagger: Tagger,
        preparing: Sequence[Preparing] = (),
        ruling: Sequence[Ruling] = (),
        respelling: Respelling | None = None,
    ) -> Self:
        first = (Cutting(tokeniser=tokeniser), *([respelling] if respelling else []))
        stages = (*first, *preparing, Tagging(tagger=tagger), *ruling)
        return cls.model_validate({"stages": stages})

    @model_validator(mode="after")
    def _stages_fit_together(self) -> Self:
        preparing = self._preparing
        first = [Cutting, *[Respelling] * bool(self._respelling)]
        order = [*first, *[Preparing] * len(preparing), Tagging, *[Ruling] * bool(self._ruling)]
        in_order = len(order) == len(self.stages) and all(map(isinstance, self.stages, order))
        require(in_order, "its stages are out of order")
        filled = {column for stage in preparing for column in stage.columns}
        require(filled.issuperset(self.tagger.columns), "a column has no tagger")
        barred = self._ruling.rules.labels("never") if self._ruling else []
        require({ANY_LABEL, *self.written_tags.labels}.issuperset(barred), "a label is unknown")
        return self

    def _stages_of(self, kind: type[S]) -> list[S]:
        return [stage for stage in self.stages if isinstance(stage, kind)]

    def _with(self, new: Stage) -> Self:
        return self.but(stages=[new if type(old) is type(new) else old for old in self.stages])

    @cached_property
    def _preparing(self) -> list[Preparing]:
        return [stage for stage in self.stages if isinstance(stage, Preparing)]

    @cached_property
    def _respelling(self) -> Respelling | None:
        return next(iter(self._stages_of(Respelling)), None)

    @cached_property
    def _ruling(self) -> Ruling | None:
        return next(iter(self._stages_of(Ruling)), None)

    @cached_property
    def tokeniser(self) -> Tokeniser:
        return self._stages_of(Cutting)[0].tokeniser

    @cached_property
    def tagger(self) -> Tagger:
        return self._stages_of(Tagging)[0].tagger

    @property
    def task(self) -> Task:
        return self.tagger.tag_set.task

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The tagger's, and then those that only musts have."""
        ruled = self._ruling.rules.labels("must") if self._ruling else []
        return tuple(dict.fromkeys([*self.tagger.tag_set.labels, *ruled]))

    @property
    def reads_documents(self) -> bool:
        """Whether it is quick, and tags a sentence better within its document."""
        tagger = self.tagger.layers[0]
        return isinstance(tagger, FeatureTagger) and bool(tagger.mentions or tagger.features.layout)

    @property
    def nests(self) -> bool:
        """Whether its spans may lie inside or overlap each other."""
        return self.tagger.layering.count > 1

    @property
    def rules(self) -> tuple[Rule, ...]:
        hints = [rule for stage in self._stages_of(Hinting) for rule in stage.hints.rules]
        return (*hints, *(self._ruling.rules.rules if self._ruling else ()))

    @cached_property
    def searches(self) -> tuple[Search, ...]:
        """Its musts and nevers."""
        return self._ruling.rules.searches if self._ruling else ()

    def with_rules(self, rules: Sequence[Rule]) -> Self:
        """With these musts and nevers for its own. Its hints stay, since it learned from them."""
        all_rules = Rules.of(with_model_labels(rules, self.tagger.tag_set), self.tokeniser)
        stages = [stage for stage in self.stages if not isinstance(stage, Ruling)]
        changed = self.but(stages=[*stages, *Ruling.of(all_rules)])
        if [*map(dict, changed.searches)] == [*map(dict, self.searches)]:
            return self
        card = self.card.but(warnings=self.card.warnings | warnings_of("new rules"))
        return changed.but(card=card.with_rules(changed.rules, changed.labels))

    def with_tokeniser(self, tokeniser: Tokeniser) -> Self:
        return self._with(Cutting(tokeniser=tokeniser))

    def with_outside_bias(self, bias: float) -> Self | None:
        """With more precision above 0 and more recall below; None if it has no such choice."""
        if tagger := self.tagger.with_outside_bias(bias):
            return self._with(Tagging(tagger=tagger)).but(card=self.card.but(caution=bias))
        return None

    def view(self, batch: Batch) -> View:
        """As the tagger is to see it. Hints, like all rules, match the untouched text."""
        if self._respelling is None or not len(batch):
            return View(prepared(self._preparing, batch))
        if not self._preparing:
            return self._respelling.view(batch)
        view = self._respelling.view(prepared(self._stages_of(Hinting), batch))
        return replace(view, batch=prepared(self._preparing, view.batch))

    @property
    def raw_words(self) -> Embedding | None:
        """The vectors that it made of the raw text's words, if it reads any."""
        tagger = self.tagger.layers[0]
        embeddings = tagger.features.embeddings if isinstance(tagger, FeatureTagger) else ()
        return next((each for each in embeddings if each.cut == "n-grams"), None)

    def input_check(self) -> InputCheck:
        """Few spans say nothing of the text where the user has asked for more precision."""
        profile = self.profile
        if profile and self.card.caution > 0:
            profile = profile.but(spans_a_word=0)
        if self._respelling:
            return InputCheck(profile, self.raw_words, self._respelling.spelled)
        return InputCheck(profile, self.raw_words)

    def tagged(self, batch: Batch, confidence: bool = False) -> Spans:
        """By the tagger alone, before any must or never."""
        view = self.view(batch)
        return self._outside(view, self.tagger.find(view.batch, confidence))

    def _outside(self, view: View, seen: Spans) -> Spans:
        """In the whole batch. Nested spans that fall into pieces there need sorting again."""
        spans = view.spans(seen)
        return Spans.union([spans]) if self.nests and len(spans) > len(seen) else spans

    def _overrides(self, batch: Batch, searches: Sequence[Search]) -> TokenOverrides | None:
        if searches and len(batch):
            return TokenOverrides(batch, searches, self.written_tags, self.tagger.layering)
        return None

    def find(self, batch: Batch, confidence: bool = False) -> Spans:
        """In whole tokens. Where there is a text, `spans_in` lets the rules read that."""
        return self.ruled(batch, self.tagged(batch, confidence))

    def ruled(self, batch: Batch, tagged: Spans) -> Spans:
        overrides = self._overrides(batch, self.searches)
        return overrides.overrule(tagged) if overrides else tagged

    @cached_property
    def rules_read_text(self) -> bool:
        """Whether its spans may be other than whole tokens."""
        return bool(self.searches) and self.task == "spans"

    def spans_in(self, texts: Sequence[str], cut: Tokenised, confidence: bool) -> list[TextSpans]:
        return self._ruled_in_text(texts, cut, self.tagged(cut.batch, confidence), confidence)

    def _ruled_in_text(
        self, texts: Sequence[str], cut: Tokenised, tagged: Spans, confidence: bool
    ) -> list[TextSpans]:
        if not self.rules_read_text:
            return cut.character_spans(self.ruled(cut.batch, tagged), self.labels)
        found = cut.character_spans(tagged, self.labels)
        return Overrides(texts, self.searches, self.tagger.layering).overrule(found, confidence)

    def predictions(self, gold_set: GoldSet) -> list[TextSpans]:
        if gold_set.corpus.tokenised:
            return gold_set.cut.character_spans(self.find(gold_set.batch), self.labels)
        return self.spans_in(gold_set.texts, gold_set.cut, confidence=False)

    def predictions_at_each(
        self, gold_set: GoldSet, biases: Sequence[float]
    ) -> Iterator[tuple[float, list[TextSpans]]]:
        """As `with_outside_bias` and `predictions` for each, but the words are scored only once."""
        reads_text = self.rules_read_text and not gold_set.corpus.tokenised
        layering = self.tagger.layering
        of_text = Overrides(gold_set.texts, self.searches, layering) if reads_text else None
        of_tokens = None if reads_text else self._overrides(gold_set.batch, self.searches)
        view = self.view(gold_set.batch)
        for bias, seen in self.tagger.find_at_each(view.batch, biases):
            spans = self._outside(view, seen)
            ruled = of_tokens.overrule(spans) if of_tokens else spans
            found = gold_set.cut.character_spans(ruled, self.labels)
            yield bias, of_text.overrule(found, confidence=False) if of_text else found

    @cached_property
    def _tagger_as_trained(self) -> Tagger | None:
        return self.tagger.with_outside_bias(0) if self.card.caution else self.tagger

    def label_probabilities(
        self, batch: Batch, musts: bool = True, scored: Scored | None = None
    ) -> np.ndarray | None:
        """Of each token being in a span of each label, whatever the bias. None if the tagger
        gives no probabilities."""
        tagger, count = self._tagger_as_trained, len(self.labels)
        if not isinstance(tagger, SequenceTagger | LayeredTagger) or not len(batch):
            return None
        probabilities = np.zeros((batch.token_count, count), np.float32)
        if scored and isinstance(tagger, SequenceTagger):
            if len(scored.tokens):
                marginals = tagger.marginals_in(scored.lattice)
                probabilities[scored.tokens] = tagger.tag_set.by_label(marginals, count)
        elif len((view := self.view(batch)).batch):
            shown = tagger.label_probabilities(view.batch, count)
            probabilities = view.rows(shown, batch.token_count)
        searches = [each for each in self.searches if musts or each.effect == "never"]
        if overrides := self._overrides(batch, searches):
            overrides.settle(probabilities)
        return probabilities

    @cached_property
    def fused(self) -> FusedTagger | None:
        """What tags text in one call, if the model allows. Its rules come after that."""
        return self._stages_of(Tagging)[0].fused(self.tokeniser, self._respelling)

    @property
    def block_chars(self) -> int:
        """How much text is best tagged at once. Rules and batches have a cost for each call."""
        return _FUSED_CHARS if self.fused and not self.searches else _BATCH_CHARS

    def cut_and_tag(self, texts: Sequence[str], confidence: bool) -> tuple[Tokenised, Spans]:
        """By the tagger alone, before any must or never."""
        if self.fused and (both := self.fused.tokens_and_spans(texts, confidence)):
            return both
        cut = self.tokeniser.cut(texts)
        return cut, self.tagged(cut.batch, confidence)

    def span_rows(self, texts: Sequence[str]) -> list[SpanRow] | None:
        """The quickest way to a block's spans, where no rule has a say. Otherwise None."""
        return self.fused.rows(texts) if self.fused and not self.searches else None

    def _cut_and_spans(
        self, texts: Sequence[str], confidence: bool
    ) -> tuple[Tokenised, list[TextSpans]]:
        cut, tagged = self.cut_and_tag(texts, confidence)
        return cut, self._ruled_in_text(texts, cut, tagged, confidence)

    def spans_of(self, texts: Sequence[str]) -> list[TextSpans]:
        if not self.fused or (self.searches and not self.rules_read_text):
            return self._cut_and_spans(texts, confidence=True)[1]
        blocks = in_blocks(texts, _FUSED_CHARS)
        tagged = [spans for block in blocks for spans in self._fused_spans(self.fused, block)]
        if not self.searches:
            return tagged
        return Overrides(texts, self.searches, self.tagger.layering).overrule(tagged)

    def _fused_spans(self, fused: FusedTagger, texts: Sequence[str]) -> list[TextSpans]:
        if (rows := fused.rows(texts)) is None:
            cut = self.tokeniser.cut(texts)
            return cut.character_spans(self.tagged(cut.batch, True), self.labels)
        found: list[list[CharacterSpan]] = [[] for _ in texts]
        labels, make = self.labels, tuple.__new__
        for text, start, end, label, confidence in rows:
            found[text].append(make(CharacterSpan, (start, end, labels[label], confidence)))
        return [*map(tuple, found)]

    def tag_texts(
        self, ids: Sequence[str], texts: Sequence[str], confidence: bool = True
    ) -> list[Document]:
        cut, found = self._cut_and_spans(texts, confidence)
        return [
            Document(name, text, spans, cut=sentences)
            for name, text, spans, sentences in zip(ids, texts, found, cut.cuts(), strict=True)
        ]

    def tag_corpus(self, corpus: Corpus, confidence: bool = True) -> Corpus:
        """Keeps the corpus's tokens and sentences."""
        if self.rules_read_text and not corpus.tokenised:
            return self._with_spans_in_text(corpus, confidence)
        batch = Batch.of_documents(corpus.documents, self.tagger.columns)
        tagged = with_found(corpus.documents, self.find(batch, confidence), self.labels)
        return replace(corpus, documents=tuple(tagged), task=self.task)

    def _with_spans_in_text(self, corpus: Corpus, confidence: bool) -> Corpus:
        texts = [each.text for each in corpus.documents]
        found = zip(
            corpus.documents, self.spans_in(texts, as_given(corpus), confidence), strict=True
        )
        tagged = (replace(each, spans=spans, annotated=EVERYWHERE) for each, spans in found)
        return replace(corpus, documents=tuple(tagged))

    @cached_property
    def written_tags(self) -> TagSet:
        return TagSet(labels=self.labels, scheme="tokens" if self.task == "tokens" else "iob2")

    def tag_tokens(
        self,
        sentences: Sequence[Sequence[str]],
        documents: Sequence[object] | None = None,
        layer: int | None = None,
    ) -> list[list[str]]:
        """`documents` names each sentence's document. Without it each sentence stands alone.
        Of nested spans it gives the outermost, or those of one `layer`."""
        batch = Batch.of_tokens(list(filter(len, sentences)))
        if documents is not None:
            names = [name for name, each in zip(documents, sentences, strict=True) if len(each)]
            goes_on = np.array([before == name for before, name in pairwise(names)], bool)
            batch.gaps[batch.bounds[1:-1][goes_on]] = NEW_LINE
        spans = self.find(batch)
        if self.nests:
            layers = (FLAT if layer is None else self.tagger.layering).dealt(
                spans.listed(self.labels)
            )
            spans = Spans.of(layers[layer or 0], self.labels)
        numbers = self.written_tags.encode(spans, batch.token_count)
        tags = np.array(self.written_tags.names, object).take(numbers).tolist()
        bounds = accumulate(map(len, sentences), initial=0)
        return [tags[first:last] for first, last in pairwise(bounds)]
