"""One rule, the rules of a model, and how their musts and nevers overrule its tagger."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
from pydantic import Field, ValidationError, model_validator

from slf_app.compute.ragged import positions_of
from slf_app.documents import limits
from slf_app.errors import InputError, quote
from slf_app.features.gazetteer import Gazetteer
from slf_app.model.rules.patterns import MOST_PATTERNS, BatchText, compiled
from slf_app.stored import Stored, require
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.tag_set import TagSet
from slf_app.tokens.tokeniser import Tokeniser

Effect = Literal["hint", "must", "never"]
EFFECTS: tuple[Effect, ...] = get_args(Effect)
ANY_LABEL = ""
MOST_RULES = 500_000
MOST_LABELS = 50
_LONGEST_TEXT = 2_000

_NOBODY = -1


class Rule(Stored):
    """A pattern, or one entry of a word list."""

    label: str = Field(ANY_LABEL, max_length=limits.LABEL_CHARS)
    effect: Effect
    pattern: str = Field("", max_length=_LONGEST_TEXT)
    phrase: str = Field("", max_length=_LONGEST_TEXT)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        require(self.label or self.effect == "never", f"a {self.effect} needs a label. Give one.")
        require(self.label.isprintable(), "the label holds a control character. Remove it.")
        require(self.pattern or self.phrase, "it has neither a pattern nor a phrase. Give one.")
        require(
            not (self.pattern and self.phrase),
            "it has both a pattern and a phrase. Give each a row; in a CSV file, put quotation "
            "marks around a pattern that holds a comma.",
        )
        if self.pattern:
            compiled(self.pattern)
        return self

    @classmethod
    def checked(cls, place: str, **values: Any) -> Self:
        if values["effect"] not in EFFECTS:
            raise InputError(
                f"{place}: {quote(values['effect'])} is not an effect. Write hint, must or never."
            )
        try:
            return cls(**values)
        except ValidationError as error:
            fault = error.errors()[0]
            cause = ": ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")])
            raise InputError(f"{place}: {cause}") from None


class Matches(NamedTuple):
    label: str
    effect: Effect
    pattern: str
    """Empty for a word list."""
    spans: Spans


def _excess(rules: Sequence[Rule]) -> str | None:
    counts = [
        (len(rules), MOST_RULES, "rules"),
        (sum(bool(each.pattern) for each in rules), MOST_PATTERNS, "patterns"),
        (len({each.label for each in rules}), MOST_LABELS, "labels in the rules"),
    ]
    for count, most, what in counts:
        if count > most:
            return f"There are {count:,} {what}, past the limit of {most:,}. Merge or drop some."
    return None


class Rules(Stored):
    rules: tuple[Rule, ...]
    tokeniser: Tokeniser
    """It cuts the phrases."""

    @model_validator(mode="after")
    def _are_within_the_limits(self) -> Self:
        require(not _excess(self.rules), "it has too many rules")
        return self

    @classmethod
    def of(cls, rules: Sequence[Rule], tokeniser: Tokeniser) -> Self:
        if excess := _excess(rules):
            raise InputError(excess)
        return cls(rules=tuple(rules), tokeniser=tokeniser)

    def only(self, *effects: Effect) -> Self | None:
        """None if no rule has one of these effects."""
        chosen = [each for each in self.rules if each.effect in effects]
        return self.but(rules=chosen) if chosen else None

    def labels(self, effect: Effect) -> list[str]:
        return list(dict.fromkeys(label for label, own, _ in self._searches if own == effect))

    @cached_property
    def _searches(self) -> dict[tuple[str, Effect, str], Gazetteer | None]:
        """In the order of the rules. The phrases of one label and effect are sought at once."""
        phrases: dict[tuple[str, Effect, str], list[str]] = {}
        for rule in self.rules:
            spellings = {rule.phrase.replace("’", "'"), rule.phrase.replace("'", "’")}
            phrases.setdefault((rule.label, rule.effect, rule.pattern), []).extend(spellings)
        return {
            (label, effect, pattern): None if pattern else Gazetteer.of(label, some, self.tokeniser)
            for (label, effect, pattern), some in phrases.items()
        }

    def matches(self, batch: Batch) -> Iterator[Matches]:
        """A match that ends inside a token errs towards a span: a must or a hint takes the whole
        token, and a never leaves it alone."""
        text = None
        for (label, effect, pattern), word_list in self._searches.items():
            if word_list is None:
                text = text or BatchText.of(batch)
                yield Matches(label, effect, pattern, text.find(pattern, effect != "never"))
            else:
                yield Matches(label, effect, pattern, word_list.matches(batch))


def fitted(rules: Sequence[Rule], tags: TagSet) -> list[Rule]:
    """A label is spelled as in the model, or else as in its first rule, whatever its letter case.
    A must may bring a new label, but a never for an unknown one is a slip."""
    spellings = {label.casefold(): label for label in tags.labels}
    respelled = []
    for rule in rules:
        label = spellings.setdefault(rule.label.casefold(), rule.label)
        is_right = rule.label == label or rule.label in tags.labels
        respelled.append(rule if is_right else rule.but(label=label))
    known = {*tags.labels, *(each.label for each in respelled if each.effect == "must")}
    for rule in (each for each in respelled if each.effect == "never"):
        if tags.task == "tokens":
            raise InputError(
                "This model gives every token a tag, so a rule cannot say never. Use a must."
            )
        if rule.label != ANY_LABEL and rule.label not in known:
            raise InputError(
                f"A rule says never {quote(rule.label)}, but there is no such label. Choose from "
                f"{', '.join(sorted(known))}, or leave the label empty to mean any."
            )
    return respelled


class Overrides:
    """Each token goes to the strongest span that no never bars from it: the longest must, then
    the must of the earlier rule, then the tagger's. A span keeps the tokens that it does not lose,
    so a must never uncovers a token."""

    def __init__(self, batch: Batch, matches: Iterable[Matches], tags: TagSet) -> None:
        self._barred = np.zeros((batch.token_count, len(tags.labels)), bool)
        self._is_edge = np.full(batch.token_count + 1, tags.task == "tokens")
        self._is_edge[batch.bounds] = True
        nothing = np.zeros(0, np.int64)
        musts = [Spans(nothing, nothing, nothing, np.ones(0))]
        for label, effect, _, spans in matches:
            if effect == "must":
                labels = spans.labels + tags.labels.index(label)
                musts.append(replace(spans, labels=labels, confidences=np.ones(len(spans))))
            elif effect == "never":
                columns = slice(None) if label == ANY_LABEL else tags.labels.index(label)
                self._barred[positions_of(spans.starts, spans.ends), columns] = True
        weakest_first = Spans.joined(musts[::-1])
        lengths = weakest_first.ends - weakest_first.starts
        self._musts = self._shared_out(weakest_first.take(lengths.argsort(kind="stable")))

    def _shared_out(self, weakest_first: Spans) -> Spans:
        tokens = positions_of(weakest_first.starts, weakest_first.ends)
        claims = np.arange(len(weakest_first)).repeat(weakest_first.ends - weakest_first.starts)
        allowed = ~self._barred[tokens, weakest_first.labels[claims]]
        owners = np.full(len(self._is_edge), _NOBODY)
        np.maximum.at(owners, tokens[allowed], claims[allowed])
        edges = np.flatnonzero(self._is_edge | (owners != np.roll(owners, 1)))
        is_owned = owners[edges[:-1]] != _NOBODY
        starts, ends = edges[:-1][is_owned], edges[1:][is_owned]
        return replace(weakest_first.take(owners[starts]), starts=starts, ends=ends)

    def overrule(self, tagged: Spans) -> Spans:
        return self._shared_out(Spans.joined([tagged, self._musts]))

    def settle(self, probabilities: np.ndarray) -> None:
        """`probabilities` are by token and label, and are changed in place."""
        tokens = positions_of(self._musts.starts, self._musts.ends)
        probabilities[self._barred] = probabilities[tokens] = 0
        probabilities[tokens, self._musts.labels.repeat(self._musts.ends - self._musts.starts)] = 1
