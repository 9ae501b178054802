"""BioCreative II's own rule for gene mentions, which accepts listed alternatives."""

from collections import defaultdict
from pathlib import Path

from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import solid
from slf_app.evaluation.scores import Counts, Predictions

Places = dict[str, set[tuple[int, int]]]
"""By sentence id: first and last character, counted without white space."""


def _places(path: Path) -> Places:
    places: Places = defaultdict(set)
    for line in path.read_text("utf-8").splitlines():
        sentence, offsets, _ = line.split("|", 2)
        first, last = map(int, offsets.split())
        places[sentence].add((first, last))
    return places


def official_counts(gold: Places, alternatives: Places, found: Places) -> Counts:
    """A gene is found if it is predicted, or if an alternative that overlaps it is."""
    right = sum(
        (first, last) in found[sentence]
        or any(
            start <= last and first <= end
            for start, end in found[sentence] & alternatives[sentence]
        )
        for sentence, genes in gold.items()
        for first, last in genes
    )
    wrong = sum(
        len(places - gold.get(sentence, set()) - alternatives[sentence])
        for sentence, places in found.items()
    )
    return Counts(right, right + wrong, sum(map(len, gold.values())))


def official_f1(folder: Path, test: Corpus, predicted: Predictions) -> float:
    lines = [line.split(" ", 1) for line in (folder / "test.in").read_text("utf-8").splitlines()]
    if [solid(text) for _, text in lines] != ["".join(each.tokens) for each in test.sentences]:
        raise SystemExit("The test corpus does not match the official sentences.")
    found: Places = defaultdict(set)
    names = (name for name, _ in lines)
    for document in map(Document.with_spans, test.documents, predicted):
        for sentence, spans, name in zip(
            document.sentences, document.by_sentence(), names, strict=False
        ):
            for span in spans:
                first, end = (len(solid(document.text[sentence.start : edge])) for edge in span[:2])
                found[name].add((first, end - 1))
    return (
        official_counts(_places(folder / "GENE.eval"), _places(folder / "ALTGENE.eval"), found).f1
        or 0.0
    )
