"""The tagger of the `transformer` learner: a fine-tuned encoder, with a CRF's second opinion."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import model_validator

from slf_app.learners.lattice import Lattice
from slf_app.learners.tagger import AnyTagger, SequenceTagger
from slf_app.learners.transformer import require_installed
from slf_app.learners.transformer.encoder import Encoder
from slf_app.stored import Stored, require
from slf_app.tokens.batch import Batch
from slf_app.tokens.tag_set import TagSet

if TYPE_CHECKING:
    from slf_app.learners.transformer.network import Network

_ADVISER_SHARE = np.float32(1 / 3)
_LEAST_PROBABILITY = np.float32(1e-8)


def encoder_tags(tag_set: TagSet) -> TagSet:
    """An encoder sees for itself where a span ends, and fewer tags have more examples each."""
    return tag_set.but(scheme="iob2") if tag_set.scheme == "iobes" else tag_set


def _encoder_columns(tag_set: TagSet) -> list[int]:
    own = encoder_tags(tag_set)
    if own is tag_set:
        return list(range(len(own)))
    roles = {"S": "B", "E": "I"}
    return [
        own.tags.index(tag._replace(role=roles.get(tag.role, tag.role))) for tag in tag_set.tags
    ]


class TransformerTagger(SequenceTagger):
    kind: Literal["transformer"] = "transformer"
    encoder: Encoder
    adviser: AnyTagger
    """The fast tagger. It knows the raw text, the word lists and the columns."""

    @classmethod
    def of(cls, encoder: Encoder, adviser: SequenceTagger) -> "TransformerTagger":
        return cls(
            tag_set=adviser.tag_set,
            transitions=np.zeros_like(adviser.transitions),
            encoder=encoder,
            adviser=adviser,
        )

    @model_validator(mode="after")
    def _both_score_the_same_tags(self) -> Self:
        require(isinstance(self.adviser, SequenceTagger), "its adviser is of the wrong kind")
        require(self.adviser.tag_set.names == self.tag_set.names, "its adviser has other tags")
        count = len(encoder_tags(self.tag_set))
        require(self.encoder.head.shape[1] == count, "its encoder has other tags")
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        return self.adviser.columns

    @cached_property
    def _network(self) -> "Network":
        require_installed()
        from slf_app.learners.transformer.network import Network

        return Network.of(self.encoder)

    @cached_property
    def _lattices(self) -> WeakKeyDictionary[Batch, Lattice]:
        """A dev set is scored in several ways, and the encoder is too slow to run for each."""
        return WeakKeyDictionary()

    def __getstate__(self) -> dict[Any, Any]:
        """Another process gets what is stored, and builds its own network and tokenizer."""
        encoder = self.encoder.but(cutter=self.encoder.cutter.but())
        return Stored.__getstate__(self.but(encoder=encoder))

    def lattice(self, batch: Batch) -> Lattice:
        if batch not in self._lattices:
            self.remember(batch, self._network.scores(batch, "Running the encoder"))
        return self._lattices[batch]

    def remember(self, batch: Batch, encoder_scores: np.ndarray) -> None:
        assert isinstance(self.adviser, SequenceTagger)
        scores = encoder_scores[:, _encoder_columns(self.tag_set)].astype(np.float32)
        if len(batch):
            advice = np.log(self.adviser.marginals(batch) + _LEAST_PROBABILITY)
            scores += _ADVISER_SHARE * (advice - scores)
        self._lattices[batch] = Lattice.of_emissions(scores, batch.bounds)
