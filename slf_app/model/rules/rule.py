"""One rule, the rules of a model, and what they match."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

from pydantic import Field, ValidationError, model_validator

from slf_app.documents import limits
from slf_app.documents.spans import Range
from slf_app.errors import InputError, quote
from slf_app.features.gazetteer import Gazetteer
from slf_app.model.rules.patterns import MOST_PATTERNS, PatternText, compiled
from slf_app.model.rules.phrases import PhraseFinder
from slf_app.model.rules.texts import BatchText, JoinedTexts, narrowed, widened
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


class Search(Stored):
    """A pattern, or all phrases of one label and effect. A `Rule` for each is slow to load."""

    label: str
    effect: Effect
    pattern: str = ""
    phrases: tuple[Annotated[str, Field(min_length=1, max_length=_LONGEST_TEXT)], ...] = ()

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        self._rule("".join(self.phrases[:1]))
        return self

    def _rule(self, phrase: str) -> Rule:
        return Rule(label=self.label, effect=self.effect, pattern=self.pattern, phrase=phrase)

    def rules(self) -> Iterator[Rule]:
        return map(self._rule, self.phrases or [""])

    @cached_property
    def finder(self) -> PhraseFinder:
        return PhraseFinder(self.phrases)


class Matches(NamedTuple):
    search: Search
    ranges: list[Range]


def matches_in(texts: JoinedTexts, searches: Iterable[Search]) -> Iterator[Matches]:
    """A match that ends inside a word errs towards a span: a pattern takes the rest of its letters
    and digits, and a never leaves the word alone."""
    spelled = None
    for search in searches:
        if search.pattern:
            spelled = spelled or PatternText(texts)
            ranges = spelled.find(search.pattern)
        else:
            ranges = [(start, end) for start, end, _ in search.finder.search(texts)]
        if ranges and search.effect == "never":
            ranges = narrowed(texts.text, ranges)
        elif ranges and search.pattern:
            ranges = widened(texts.text, ranges)
        yield Matches(search, ranges)


def _searches(rules: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """In the order of their first rules."""
    phrases: dict[tuple[str, str, str], list[str]] = {}
    for rule in rules:
        own = phrases.setdefault((rule["label"], rule["effect"], rule["pattern"]), [])
        if rule["phrase"]:
            own.append(rule["phrase"])
    return [
        {"label": label, "effect": effect, "pattern": pattern, "phrases": own}
        for (label, effect, pattern), own in phrases.items()
    ]


def _excess(rules: int, patterns: int, labels: int) -> str | None:
    counts = [
        (rules, MOST_RULES, "rules"),
        (patterns, MOST_PATTERNS, "patterns"),
        (labels, MOST_LABELS, "labels in the rules"),
    ]
    for count, most, what in counts:
        if count > most:
            return f"There are {count:,} {what}, past the limit of {most:,}. Merge or drop some."
    return None


class Rules(Stored):
    searches: tuple[Search, ...]
    tokeniser: Tokeniser
    """It cuts the phrases of hints."""

    @model_validator(mode="before")
    @classmethod
    def _from_single_rules(cls, stored: Any) -> Any:
        """As format version 2 has them, in models and in a workspace's runs."""
        if isinstance(stored, dict) and "rules" in stored:
            return {"searches": _searches(stored["rules"]), "tokeniser": stored["tokeniser"]}
        return stored

    @model_validator(mode="after")
    def _are_within_the_limits(self) -> Self:
        rules = sum(len(each.phrases) or 1 for each in self.searches)
        patterns = sum(bool(each.pattern) for each in self.searches)
        labels = len({each.label for each in self.searches})
        require(not _excess(rules, patterns, labels), "it has too many rules")
        return self

    @classmethod
    def of(cls, rules: Sequence[Rule], tokeniser: Tokeniser) -> Self:
        patterns = sum(bool(each.pattern) for each in rules)
        if excess := _excess(len(rules), patterns, len({each.label for each in rules})):
            raise InputError(excess)
        return cls.model_validate({"rules": map(vars, rules), "tokeniser": tokeniser})

    @property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(rule for each in self.searches for rule in each.rules())

    def only(self, *effects: Effect) -> Self | None:
        """None if no rule has one of these effects."""
        chosen = [each for each in self.searches if each.effect in effects]
        return self.but(searches=chosen) if chosen else None

    def labels(self, effect: Effect) -> list[str]:
        return list(dict.fromkeys(each.label for each in self.searches if each.effect == effect))

    @cached_property
    def _word_lists(self) -> dict[int, Gazetteer]:
        def spellings(phrases: Sequence[str]) -> list[str]:
            marked = [each for each in phrases if "'" in each or "’" in each]
            return [*phrases, *(each.replace(*pair) for each in marked for pair in ("’'", "'’"))]

        return {
            number: Gazetteer.of(each.label, spellings(each.phrases), self.tokeniser, _LONGEST_TEXT)
            for number, each in enumerate(self.searches)
            if each.effect == "hint" and each.phrases
        }

    def hinted(self, batch: Batch) -> Iterator[tuple[Search, Spans]]:
        """Hints are features, so they match tokens, and exactly as they did in training."""
        if any(each.pattern for each in self.searches):
            text = BatchText.of_batch(batch)
            spelled = PatternText(text, as_seen=False)
        for number, search in enumerate(self.searches):
            if search.effect == "hint" and search.pattern:
                yield search, text.tokens(spelled.find(search.pattern))
            elif search.effect == "hint":
                yield search, self._word_lists[number].matches(batch)


def with_model_labels(rules: Sequence[Rule], tags: TagSet) -> list[Rule]:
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
