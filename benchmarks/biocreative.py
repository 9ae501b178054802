"""BioCreative II's own rule for gene mentions, which accepts listed alternatives."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from slf_app.documents.corpus import Corpus
from slf_app.evaluation.scores import Counts, Mention, sentence_numbers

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


def official_f1(folder: Path, test: Corpus, predicted: Sequence[Mention]) -> float:
    lines = [line.split(" ", 1) for line in (folder / "test.in").read_text("utf-8").splitlines()]
    if ["".join(text.split()) for _, text in lines] != [
        "".join(each.tokens) for each in test.sentences
    ]:
        raise SystemExit("The test corpus does not match the official sentences.")
    found: Places = defaultdict(set)
    for mention, number in zip(predicted, sentence_numbers(test, predicted), strict=True):
        text, start = test.documents[mention.document].text, test.sentences[number].start
        first, end = (
            len("".join(text[start:edge].split())) for edge in (mention.start, mention.end)
        )
        found[lines[number][0]].add((first, end - 1))
    return (
        official_counts(_places(folder / "GENE.eval"), _places(folder / "ALTGENE.eval"), found).f1
        or 0.0
    )
