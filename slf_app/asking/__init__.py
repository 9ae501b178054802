"""Asking another model for labels: a language model at an address, or a finished tagger."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from slf_app.asking.asker import Asker
    from slf_app.documents.corpus import Corpus
    from slf_app.options.labeller import LabellerOptions


def asker_for(options: "LabellerOptions", cache: Path, examples: "Corpus | None" = None) -> "Asker":
    """`examples` is labelled text, a few sentences of which a language model is shown."""
    if options.url:
        from slf_app.asking.chat import ChatAsker

        return ChatAsker(options, cache, examples)
    from slf_app.learners.transformer import require_installed

    require_installed()
    from slf_app.asking.classifier import ClassifierAsker

    return ClassifierAsker(options, cache)
