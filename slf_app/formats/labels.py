"""Looking over a corpus's labels, and renaming, merging or dropping them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from slf_app.documents.corpus import Corpus
from slf_app.errors import InputError, quote

_SHORT_FORMS = {
    "person": "per",
    "pers": "per",
    "location": "loc",
    "organization": "org",
    "organisation": "org",
    "miscellaneous": "misc",
}


def near_twins(labels: Iterable[str]) -> list[list[str]]:
    """Groups of labels that are probably one, such as PER and per."""
    groups = defaultdict(list)
    for label in labels:
        bare = re.sub(r"[\s_\-]+", "", label.casefold())
        if bare:
            groups[_SHORT_FORMS.get(bare, bare)].append(label)
    return [group for group in groups.values() if len(group) > 1]


def parse_renames(rules: Iterable[str]) -> dict[str, str]:
    renames = {}
    for rule in rules:
        old, sign, new = rule.rpartition("=")
        if not sign or not old:
            raise InputError(
                f"{quote(rule)} is not a rule. Write OLD=NEW, or OLD= to drop a label."
            )
        renames[old.strip()] = " ".join(new.split())
    return renames


def relabel(corpus: Corpus, renames: Mapping[str, str]) -> Corpus:
    """An empty new name drops the label's spans."""
    if not renames:
        return corpus
    if corpus.task == "tokens" and not all(renames.values()):
        raise InputError("Every token needs a tag, so none can be dropped. Merge it into another.")
    return corpus.with_spans(
        [
            span._replace(label=new)
            for span in sentence.spans
            if (new := renames.get(span.label, span.label))
        ]
        for sentence in corpus.sentences
    )
