"""What rules match in a sample of text."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from slf_app.documents.corpus import Corpus, TokenSpan
from slf_app.model.rules.rule import ANY_LABEL, Matches, Rules
from slf_app.tokens.batch import Batch, Labelled
from slf_app.ui import widgets
from slf_app.ui.components import passages
from slf_app.ui.messages import counted
from slf_app.ui.models.samples import Sample

_MOST_LINES = 15


def _agreeing(found: Matches, gold: Labelled, labels: Sequence[str]) -> int:
    """The matches that are a labelled span exactly; for a never, that touch no such span."""
    wanted = [found.label in (ANY_LABEL, label) for label in labels]
    spans = gold.spans.take(np.array(wanted)[gold.spans.labels])
    places = zip(found.spans.starts.tolist(), found.spans.ends.tolist(), strict=True)
    if found.effect == "never":
        is_inside = spans.token_labels(gold.batch.token_count, -1) >= 0
        return sum(not is_inside[start:end].any() for start, end in places)
    return len(set(places) & set(zip(spans.starts.tolist(), spans.ends.tolist(), strict=True)))


def _lines(found: Matches, corpus: Corpus, batch: Batch) -> list[passages.Line]:
    lines, name = [], f"never {found.label}".strip() if found.effect == "never" else found.label
    for start, end in zip(found.spans.starts[:_MOST_LINES], found.spans.ends, strict=False):
        number = int(batch.sentence_of(start))
        first, last = batch.bounds[number : number + 2]
        span = TokenSpan(int(start - first), int(min(end, last) - first), name)
        lines.append(passages.Line(replace(corpus.sentences[number], spans=(span,))))
    return lines


def show(rules: Rules, sample: Sample) -> None:
    """The last rule's matches are open, until another's row is clicked."""
    corpus = sample.corpus
    gold = Labelled.of(corpus, corpus.labels)
    if not (len(gold.batch) and (found := list(rules.matches(gold.batch)))):
        st.caption("The matches of your rules will show here.")
        return
    rows = [
        (each.label or "(any)", each.effect, each.pattern or "(word list)", len(each.spans))
        for each in found
    ]
    frame = pd.DataFrame(rows, columns=["Label", "Effect", "Rule", "Matches"])
    if sample.is_labelled:
        frame["As labelled"] = [_agreeing(each, gold, corpus.labels) for each in found]
    cell = widgets.table(frame, f"matches {len(found)}", clickable=True, most_rows=6)
    opened = found[cell[0] if cell else -1]
    st.caption(
        f"In {counted(len(corpus.sentences), 'sentence')}. "
        + "Click a row to see its first matches." * (len(found) > 1)
    )
    passages.clickable(_lines(opened, corpus, gold.batch), "matched")
