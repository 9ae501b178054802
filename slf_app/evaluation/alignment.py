"""Laying predictions over gold data that holds the same text, however each of them is cut."""

from bisect import bisect_right
from itertools import accumulate
from os.path import commonprefix

from slf_app.documents.corpus import Corpus
from slf_app.errors import InputError, quote
from slf_app.evaluation.scores import Mention


class _Letters:
    """A corpus's characters without any white space, and where each token stands among them."""

    def __init__(self, corpus: Corpus) -> None:
        self.sentences = corpus.sentences
        self.tokens = [
            (number, start, token)
            for number, document in enumerate(corpus.documents)
            for sentence in document.sentences
            for start, token in zip(sentence.starts, sentence.tokens, strict=True)
        ]
        solid = ["".join(token.split()) for _, _, token in self.tokens]
        self.text = "".join(solid)
        self.edges = list(accumulate(map(len, solid), initial=0))
        self.firsts = list(accumulate((len(each.tokens) for each in self.sentences), initial=0))

    def place(self, letter: int) -> tuple[int, int]:
        """A letter's document, and its offset in that document's text."""
        token = bisect_right(self.edges, letter) - 1
        document, start, written = self.tokens[token]
        solid = [offset for offset, char in enumerate(written) if not char.isspace()]
        return document, start + solid[letter - self.edges[token]]

    def describe(self, letter: int) -> str:
        if letter >= len(self.text):
            return "has ended"
        token = bisect_right(self.edges, letter) - 1
        words = " ".join(each for _, _, each in self.tokens[token : token + 6])
        return f"has {quote(words)} in sentence {bisect_right(self.firsts, token):,}"


def aligned_mentions(gold: Corpus, predicted: Corpus, name: str) -> list[Mention]:
    """The predicted spans, by the documents and offsets of the gold corpus."""
    truth, guess = _Letters(gold), _Letters(predicted)
    if truth.text != guess.text:
        letter = len(commonprefix([truth.text, guess.text]))  # noqa: RUF071 - not paths
        raise InputError(
            f"{name}: its text differs from the gold file's. It {guess.describe(letter)}, where "
            f"the gold file {truth.describe(letter)}. Tag the gold file itself, and score that."
        )
    mentions = []
    for first, sentence in zip(guess.firsts, guess.sentences, strict=False):
        for span in sentence.spans:
            document, start = truth.place(guess.edges[first + span.start])
            last_document, last = truth.place(guess.edges[first + span.end] - 1)
            end = last + 1 if last_document == document else len(gold.documents[document].text) + 1
            mentions.append(Mention(document, start, end, span.label))
    return mentions
