"""SLF Workbench: fast sequence taggers from a few labels and a lot of raw text.

    spans = slf_app.load("names.slf").tag("Some text")

Only the names exported here are public.
"""

from slf_app.errors import InputError
from slf_app.library.model import Model, Span, load

__version__ = "1.0.0"
__all__ = ["InputError", "Model", "Span", "load"]
