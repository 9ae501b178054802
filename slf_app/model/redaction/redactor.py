"""Redacting texts and documents, and what is written in the place of hidden text."""

import hmac
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

from slf_app.documents.corpus import Corpus, Document
from slf_app.errors import InputError, quote
from slf_app.model.card import WARNINGS
from slf_app.model.held_out import COVERAGES, HeldOut, Threshold
from slf_app.model.pipeline import Pipeline
from slf_app.model.redaction.hiding import Hiding
from slf_app.model.rules.common import COMMON_RULES
from slf_app.model.rules.overrides import TextSpans
from slf_app.model.rules.rule import Search
from slf_app.options.redaction import RedactOptions

StandIn = Callable[[str, str], str]
"""From a piece of text and its label."""

_CODE_DIGITS = 12  # among a million names, two share a code with a chance of 0.2%


def masked(text: str, label: str = "") -> str:
    return re.sub(r"[^\r\n]", "*", text)


def _labelled(text: str, label: str) -> str:
    return f"[{label}]"


def _name_in(text: str) -> str:
    """The same however the name is cased, spaced or composed."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


class _Pseudonyms:
    """A name keeps the label of its first mention in the document."""

    def __init__(self, key: str | None) -> None:
        self._key = key
        self._given: dict[str, str] = {}
        self._counts = Counter[str]()

    def _code(self, name: str, label: str) -> str:
        if self._key is None:
            self._counts[label] += 1
            return str(self._counts[label])
        key, message = (each.encode(errors="surrogatepass") for each in (self._key, name))
        return hmac.digest(key, message, "sha256").hex()[:_CODE_DIGITS]

    def __call__(self, text: str, label: str) -> str:
        name = _name_in(text)
        if name not in self._given:
            self._given[name] = f"[{label}-{self._code(name, label)}]"
        return self._given[name]


def stand_ins(options: RedactOptions) -> StandIn:
    """For one document."""
    if options.style == "pseudonym":
        return _Pseudonyms(options.key)
    return masked if options.style == "mask" else _labelled


def _common_rules(model: Pipeline) -> list[Search]:
    """With their labels spelled as the model's."""
    own = {label.upper(): label for label in model.labels}
    return [each.but(label=own[each.label]) if each.label in own else each for each in COMMON_RULES]


def _check(model: Pipeline, labels: Sequence[str], kept: Sequence[str]) -> None:
    if model.task != "spans":
        raise InputError(
            "This model gives every token a tag, so it has no spans to hide. "
            "Use a model that was trained on spans."
        )
    for label in kept:
        if label not in labels:
            valid = ", ".join(labels)
            raise InputError(f"The model has no label {quote(label)} to keep. It has {valid}.")
    if set(kept) == set(labels):
        raise InputError("Every label is kept, so nothing would be hidden. Keep fewer.")


def _held_out(model: Pipeline) -> HeldOut:
    if model.held_out is None:
        raise InputError(
            "This model holds no held-out predictions, so no coverage can be supported. Train it "
            "again, with a CRF or a network and with a dev set or folds; or leave the coverage out."
        )
    return model.held_out


def _interval(threshold: Threshold) -> str:
    """Rounded outwards."""
    low, high = math.floor(1e4 * threshold.low), math.ceil(round(1e4 * threshold.high, 6))
    return f"{low / 100:.2f}% to {high / 100:.2f}%"


def curve_rows(curve: Sequence[Threshold]) -> list[dict[str, str]]:
    return [
        {
            "coverage": f"{each.coverage:g}",
            "held-out spans hidden": f"{each.hidden:,} of {each.spans:,}",
            "90% interval": _interval(each),
            "words hidden": f"{each.share_of_words:.1%}",
            "supported": "yes" if each.is_supported else "no",
        }
        for each in curve
    ]


class Redactor:
    def __init__(self, model: Pipeline, options: RedactOptions, notices: bool = True) -> None:
        """Without `notices`, it saves the counting that `notice` needs."""
        more = _common_rules(model) if options.common_rules else []
        self.labels = tuple(dict.fromkeys([*model.labels, *(each.label for each in more)]))
        _check(model, self.labels, options.keep)
        self.options, self._model, self.threshold = options, model, None
        if options.coverage:
            self.threshold = _held_out(model).threshold(options.coverage, options.keep)
        probability = self.threshold.probability if self.threshold else None
        self.hiding = Hiding.by(model, options.keep, probability, more).but(watches_input=notices)

    def curve(self) -> list[Threshold]:
        """What each of the usual coverages would cost, and the one that is chosen."""
        held_out, coverages = _held_out(self._model), {*COVERAGES, self.options.coverage}
        return [
            held_out.threshold(each, self.options.keep) for each in sorted(filter(None, coverages))
        ]

    def estimate(self) -> str | None:
        """What the coverage rests on."""
        if (own := self.threshold) is None:
            return None
        return (
            f"Words with a probability of {own.probability:.2g} or more of being in a span are "
            f"hidden. On held-out text, that wholly hid {own.hidden:,} of {own.spans:,} spans "
            f"(90% interval: {_interval(own)}), and up to {own.share_of_words:.0%} of all words: "
            "an estimate for text like it, and no guarantee."
        )

    def notice(self) -> str | None:
        """If what it has redacted so far is unlike the model's training text."""
        return self.hiding.check.notice()

    def warnings(self) -> list[str]:
        """Why the coverage may not be met."""
        if (own := self.threshold) is None:
            return []
        found = []
        if own.hidden < own.coverage * own.spans:
            found.append(
                f"A coverage of {own.coverage:g} is out of reach: the model gives "
                f"{own.spans - own.hidden:,} held-out spans no chance at all. Check the rules that "
                "say never."
            )
        elif not own.is_supported:
            found.append(
                f"There are too few held-out spans to support a coverage of {own.coverage:g}: "
                f"{own.spans:,}, which show only {_interval(own)}. Label more documents, and "
                "train again with a larger dev set or with more folds."
            )
        return found + [WARNINGS["new rules"]] * self.hiding.card.has_new_rules

    def places(self, texts: Sequence[str]) -> list[TextSpans]:
        """What to hide in each text of one record or file. They are read together."""
        return self.places_of_records([texts])[0]

    def places_of_records(self, records: Sequence[Sequence[str]]) -> list[list[TextSpans]]:
        texts = [text for record in records for text in record]
        numbers = [number for number, record in enumerate(records) for _ in record]
        found = iter(self.hiding.places(texts, numbers))
        return [[next(found) for _ in record] for record in records]

    def places_in_tokens(self, documents: Sequence[Document]) -> list[TextSpans]:
        """For documents that are cut already. Each is a record, and places are whole tokens."""
        marked = self.hiding.tag_corpus(Corpus(tuple(documents)), False)
        return [each.spans for each in marked.documents]
