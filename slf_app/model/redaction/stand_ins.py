"""What is written in the place of hidden text."""

import hmac
import re
import unicodedata
from collections import Counter
from collections.abc import Callable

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
