"""Taggers in files. Each kind's class is imported only when a file holds one."""

import pkgutil
from typing import Annotated, Any

from pydantic import PlainValidator, SerializeAsAny, ValidationInfo

from slf_app.learners.tagger import Tagger
from slf_app.options.registry import LEARNERS, METHODS
from slf_app.stored import require


def _tagger(value: Any, info: ValidationInfo) -> Tagger:
    if isinstance(value, Tagger):
        return value
    parts = (*LEARNERS.values(), *METHODS.values())
    classes = {kind: name for part in parts for kind, name in part.taggers.items()}
    kind = value.get("kind") if isinstance(value, dict) else None
    require(isinstance(kind, str) and kind in classes, "its kind of tagger is unknown")
    return pkgutil.resolve_name(classes[str(kind)]).model_validate(value, context=info.context)


AnyTagger = Annotated[Tagger, PlainValidator(_tagger), SerializeAsAny()]
