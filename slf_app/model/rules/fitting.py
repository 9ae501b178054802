"""Fitting a user's rules to a model's labels."""

from collections.abc import Sequence

from slf_app.errors import InputError, quote
from slf_app.model.rules.rule import ANY_LABEL, Rule
from slf_app.tokens.tag_set import TagSet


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
