"""The stages before the tagger, as training uses them."""

from dataclasses import dataclass, replace

import numpy as np

from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import sampling_units
from slf_app.evaluation.gold_set import GoldSet
from slf_app.features.gazetteer import Gazetteer
from slf_app.formats.word_lists import WordLists
from slf_app.model.stages import Preparing, prepared
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.cutting import as_cut_by
from slf_app.tokens.tag_set import TagSet
from slf_app.tokens.tokeniser import Tokeniser


@dataclass(frozen=True)
class FirstStages:
    """All text passes them alike, to be learned from or scored on."""

    tokeniser: Tokeniser
    preparing: tuple[Preparing, ...]

    @property
    def columns(self) -> list[str]:
        return [name for stage in self.preparing for name in stage.columns]

    def prepare(self, batch: Batch) -> Batch:
        return prepared(self.preparing, batch)

    def labelled(self, corpus: Corpus, tag_set: TagSet) -> tuple[Labelled, np.ndarray]:
        """With the unit that each sentence is drawn with."""
        cut = as_cut_by(self.tokeniser, corpus)
        labelled = Labelled.of(cut, tag_set.labels, self.columns)
        return replace(labelled, batch=self.prepare(labelled.batch)), sampling_units(cut)

    def gold_set(self, corpus: Corpus) -> GoldSet:
        return GoldSet(corpus, self.tokeniser, self.prepare)

    def word_lists(self, lists: WordLists) -> tuple[Gazetteer, ...]:
        return tuple(Gazetteer.of(name, entries, self.tokeniser) for name, entries in lists.items())
