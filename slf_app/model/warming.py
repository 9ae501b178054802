"""Running every step of a model once, since kernels and tables are made on their first use."""

from itertools import product

from slf_app.model.pipeline import Pipeline
from slf_app.model.redaction.records import RecordRedactor
from slf_app.model.redaction.redactor import Redactor
from slf_app.options.redaction import RedactOptions

_NOTE = (
    "Name: Dr. Ada Quill-Marsh (b. 3/4/1950), ada@clinic.example\n\n"
    "She didn’t go to Port Zorvale, where Rene\u0301e Quill-Marsh has\n"
    "lived with the two of them since the spring of the year before\n"
    "last. The ca\u00adfé there is closed 😀 until ２０３１."
)
WARMING_TEXTS = [_NOTE, _NOTE.lower(), _NOTE.upper(), _NOTE.title(), "Ada left.", "q\u0301", ""]
"""Between them they take each branch that has a kernel of its own."""


def warm_up(model: Pipeline) -> None:
    if model.fused:
        model.fused.compile_all()
    calls = [WARMING_TEXTS, *([each] for each in WARMING_TEXTS)]
    for texts in calls:
        model.spans_of(texts)
    model.tag_tokens([each.split() for each in WARMING_TEXTS])
    if model.task == "spans":
        for coverage, rules in product({None, 0.99 if model.held_out else None}, (False, True)):
            redactor = Redactor(model, RedactOptions(coverage=coverage, common_rules=rules))
            for texts in calls:
                RecordRedactor(redactor, None).texts(texts)
