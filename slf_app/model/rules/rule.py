"""One rule, and the rules of a model."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, get_args

from pydantic import Field, ValidationError, model_validator

from slf_app.documents import limits
from slf_app.errors import InputError, quote
from slf_app.features.gazetteer import Gazetteer
from slf_app.model.rules.patterns import MOST_PATTERNS, BatchText, compiled
from slf_app.stored import Stored, require
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.tokeniser import Tokeniser

Effect = Literal["hint", "must", "never"]
EFFECTS: tuple[Effect, ...] = get_args(Effect)
ANY_LABEL = ""
MOST_RULES = 500_000
MOST_LABELS = 50
_LONGEST_TEXT = 2_000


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
