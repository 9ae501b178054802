"""Options of a labeller: a language model behind an address, or a finished tagger from the hub."""

import re
from collections.abc import Mapping
from typing import Self
from urllib.parse import urlsplit

from pydantic import model_validator

from slf_app.errors import InputError, quote
from slf_app.options.base import GIVEN, OptionSet, option

LABELLER = "Labeller"
KEY_VARIABLE = "SLF_LABELLER_KEY"
_WITH_LABELLER = {"labeller": GIVEN}
_WITH_URL = _WITH_LABELLER | {"url": GIVEN}
_SECRET = re.compile(r"(?i)(^|&)[\w-]*(key|token|secret|sig|auth)[\w-]*=")


def labels_to_lines(descriptions: Mapping[str, str]) -> str:
    lines = (
        f"{label}: {' '.join(str(text or '').split())}" for label, text in descriptions.items()
    )
    return "\n".join(lines)


def lines_to_labels(lines: str) -> dict[str, str]:
    descriptions = dict[str, str]()
    for line in filter(str.strip, lines.splitlines()):
        label, _, text = (each.strip() for each in f"{line} ".partition(": "))
        if not (label and label.isprintable()):
            raise InputError(f"Labels: {quote(line)} names no label. Write LABEL: description.")
        if label.casefold() in map(str.casefold, descriptions):
            raise InputError(f"Labels: {quote(label)} is there twice. Keep one.")
        descriptions[label] = text
    return descriptions


def _check_address(url: str) -> None:
    """A message never repeats it, since it may hold a key."""
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or not url.isprintable() or " " in url:
        raise ValueError("The labeller's address must be like http://127.0.0.1:11434/v1.")
    if "@" in parts.netloc or _SECRET.search(parts.query):
        raise ValueError(
            "The labeller's address holds a password or a key, which would be stored with the run. "
            f"Put that in the environment variable {KEY_VARIABLE}."
        )


class LabellerOptions(OptionSet):
    labeller: str | None = option(
        None,
        "Labeller",
        "A model that labels raw text. With an address (--url), its name there. Else a finished "
        "token-classification model on Hugging Face or its folder, such as dslim/bert-base-NER.",
        unset="None",
        group=LABELLER,
        min_length=1,
    )
    url: str | None = option(
        None,
        "Address",
        "An OpenAI-compatible address, such as http://127.0.0.1:11434/v1. Text is sent there, with "
        f"the key in {KEY_VARIABLE} if that is set.",
        when=_WITH_LABELLER,
        unset="None: it runs here",
        group=LABELLER,
    )
    labels: str | None = option(
        None,
        "Labels to ask for",
        "Each label with its description, a line each, as in PER: a person's name.",
        when=_WITH_URL,
        unset="Those of the labelled data",
        group=LABELLER,
    )
    texts: int | None = option(
        None,
        "Texts",
        "The most texts that the labeller is asked about. In training these are sentences, and "
        "the number takes the place of the minutes.",
        when=_WITH_LABELLER,
        unset="No limit",
        group=LABELLER,
        ge=1,
    )
    relabel: tuple[str, ...] = option(
        (),
        "Relabel",
        "OLD=NEW renames one of the labeller's labels; OLD= drops it.",
        when=_WITH_LABELLER,
        group=LABELLER,
    )
    requests: int = option(
        4,
        "Requests at a time",
        "How many texts the address is asked about at once.",
        when=_WITH_URL,
        group=LABELLER,
        ge=1,
        le=64,
    )
    timeout: float = option(
        120.0,
        "Time-out",
        "The seconds that one answer may take.",
        when=_WITH_URL,
        group=LABELLER,
        ge=0.01,
        le=3600,
    )

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.url is not None:
            _check_address(self.url)
        lines_to_labels(self.labels or "")
        return self

    @property
    def reads_raw_text(self) -> bool:
        return self.labeller is not None


class AskingOptions(LabellerOptions):
    score_labeller: bool = option(
        False,
        "Score the labeller too",
        "Also ask it about the held-out and test sentences, beyond its budget, to compare it with "
        "its student.",
        when=_WITH_LABELLER,
        group=LABELLER,
    )
