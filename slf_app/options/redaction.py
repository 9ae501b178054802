"""What to hide in a text, and what to write in its place."""

from typing import Self

from pydantic import model_validator

from slf_app.options.base import OptionSet, option


class RedactOptions(OptionSet):
    style: str = option(
        "label",
        "Style",
        "What to write in the place of a span: its label, stars that keep its length, or a "
        "stand-in that is the same for the same name.",
        choices={"label": "Label", "mask": "Mask", "pseudonym": "Pseudonym"},
    )
    coverage: float | None = option(
        None,
        "Coverage",
        "The share of true spans that must be wholly hidden, such as 0.995. Doubtful words are "
        "then hidden too. By default, only the spans that the model tags.",
        unset="Tagged spans only",
    )
    keep: tuple[str, ...] = option((), "Labels to keep", "Labels whose spans are not hidden.")
    common_rules: bool = option(
        False,
        "Common rules",
        "Also hide e-mail and web addresses, phone numbers, IBANs and card numbers by their form.",
    )
    allow: tuple[str, ...] = option(
        (),
        "Allowed words",
        "Words or phrases that the check need not report where they are left, such as Hospital. "
        "They are still hidden wherever they would be.",
    )
    key: str | None = option(
        None,
        "Key",
        "A secret under which a name has the same pseudonym in all documents and runs.",
        when={"style": ("pseudonym",)},
        unset="None: numbered in each document",
    )

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.coverage is not None and not 0 < self.coverage < 1:
            raise ValueError("Coverage is a share above 0 and below 1. For 99.5%, give 0.995.")
        if self.key is not None and self.style != "pseudonym":
            raise ValueError("A key is for pseudonyms. Choose that style, or leave the key out.")
        if self.key is not None and not self.key.strip():
            raise ValueError("The key is empty. Give a long random text, or leave the key out.")
        return self
