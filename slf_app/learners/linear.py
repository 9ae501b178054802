"""The linear-chain tagger that both CRF learners produce."""

from functools import cached_property
from typing import ClassVar, Literal, Self

from pydantic import model_validator

from slf_app.compute.keys import KeyIndex
from slf_app.learners.compiler import Compiler
from slf_app.learners.lattice import Lattice
from slf_app.learners.tagger import FeatureTagger
from slf_app.learners.weights import Weights
from slf_app.stored import Keys, Matrix, Vector, require
from slf_app.tokens.batch import Batch


class LinearTagger(FeatureTagger):
    kind: Literal["linear"] = "linear"
    can_explain: ClassVar[bool] = True
    wide_keys: Keys
    centre_keys: Keys
    wide: Matrix
    centre: Matrix
    dense: Matrix
    edge: Vector

    @model_validator(mode="after")
    def _weights_fit_the_features(self) -> Self:
        tags = len(self.tag_set)
        size = self.features.window * tags
        values = sum(len(each[2]) for each in self.features.sources())
        wanted = [
            (len(self.wide_keys), size),
            (len(self.centre_keys), tags),
            (values, size),
            (size,),
        ]
        require([each.shape for each in self.weights] == wanted, "weights have the wrong shape")
        return self

    @property
    def weights(self) -> Weights:
        return Weights(self.wide, self.centre, self.dense, self.edge)

    @cached_property
    def indices(self) -> tuple[KeyIndex, KeyIndex]:
        return KeyIndex(self.wide_keys), KeyIndex(self.centre_keys)

    @cached_property
    def _compiler(self) -> Compiler:
        return Compiler(self.features, self.weights, *self.indices)

    def lattice(self, batch: Batch) -> Lattice:
        return self._compiler.lattice(batch)
