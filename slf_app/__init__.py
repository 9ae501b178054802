"""SLF Workbench: fast sequence taggers from a few labels and a lot of raw text.

    model = slf_app.train("export.jsonl", unlabeled="notes/")
    spans = model.tag("Some text")

Only the names exported here are public.
"""

from slf_app.errors import InputError
from slf_app.library.corpus import Corpus, read
from slf_app.library.model import Model, load
from slf_app.library.scores import Scores, evaluate
from slf_app.library.spans import Span
from slf_app.library.training import train
from slf_app.version import VERSION

__version__ = VERSION
__all__ = ["Corpus", "InputError", "Model", "Scores", "Span", "evaluate", "load", "read", "train"]
