"""Whether a model says that the test set of each corpus is unlike its training text."""

from functools import cache, partial

from benchmarks.bench import RAW_TEXTS, Bench, Tables, flat_corpus, kept, table
from slf_app.documents.corpus import Corpus
from slf_app.tokens.batch import Batch
from slf_app.training.data import Data

_NAMES = [*(name for name in RAW_TEXTS if name != "pos"), "references", "slots"]
_SIGNS = {"another script": "S", "another language": "L", "unknown words": "W", "fewer spans": "F"}


def _corpus(bench: Bench, name: str, split: str) -> Corpus:
    return flat_corpus(next((bench.corpora / name).glob(f"{split}.*")))


@cache
def _test(bench: Bench, name: str) -> Batch:
    return Batch.of_documents(_corpus(bench, name, "test").documents)


def _row(bench: Bench, name: str) -> list[str]:
    data = Data(_corpus(bench, name, "train"))
    training = bench.training(data, method="supervised", sentences=500, folds=1)
    model, signs = training.model(kept(training.results())), []
    for batch in (_test(bench, other) for other in _NAMES):
        check = model.input_check()
        check.add(batch, len(model.find(batch)))
        notice = check.notice() or ""
        signs.append("".join(sign for words, sign in _SIGNS.items() if words in notice) or "-")
    return [name, *signs]


def run(bench: Bench) -> Tables:
    rows = (bench.once(["notices", name], partial(_row, bench, name)) for name in _NAMES)
    yield "Notices", table(["trained on", *_NAMES], rows)
