"""The default recipe on whole documents, scored by offsets into the untouched text."""

from functools import partial
from statistics import mean
from typing import Any

from benchmarks.bench import SEEDS, Bench, Tables, flat_corpus, kept, table
from slf_app.evaluation.gold_set import GoldSet
from slf_app.evaluation.scores import f1_of, score
from slf_app.tokens.style import reach
from slf_app.training.data import TEST, Data

_FILES = {"clinical": "{}.zip", "abstracts": "{}.pubtator", "english": "{}.conll"}
_RAW_TEXT_OF = {"abstracts": "diseases", "english": "english"}


def _measure(bench: Bench, name: str, documents: int | None, seed: int) -> dict[str, Any]:
    train, dev, test = (
        flat_corpus(bench.corpora / name / _FILES[name].format(split))
        for split in ("train", "dev", "test")
    )
    raw = [bench.raw(_RAW_TEXT_OF[name])] if name in _RAW_TEXT_OF else []
    training = bench.training(Data(train, None, test, raw), documents=documents, seed=seed, folds=0)
    best = kept(training.results())
    model = training.model(best)
    gold = GoldSet(test, model.tokeniser)
    one_pass = training.preparation.pipeline(best.round.tagger.but(mentions=None))
    return {
        "f1": 100 * best.f1(TEST),
        "one pass": 100
        * f1_of(score(test, gold.cut.character_spans(one_pass.find(gold.batch), model.labels))),
        "reach": None if train.tokenised else 100 * reach(model.tokeniser, dev.documents),
        "round": best.round.title,
    }


def run(bench: Bench) -> Tables:
    rows = []
    for title, name, documents, seeds in (
        ("clinical, all 500 notes", "clinical", None, (0,)),
        ("clinical, 25 notes, the rest raw", "clinical", 25, SEEDS),
        ("abstracts, all", "abstracts", None, (0,)),
        ("English, all", "english", None, (0,)),
    ):
        runs = [
            bench.once(
                ["documents", name, documents, seed],
                partial(_measure, bench, name, documents, seed),
            )
            for seed in seeds
        ]
        reached = runs[0]["reach"] and f"{mean(each['reach'] for each in runs):.2f}%"
        rows.append(
            [title, *(mean(each[key] for each in runs) for key in ("f1", "one pass")), reached]
        )
    yield (
        "Documents",
        table(["", "test F1", "without the second pass", "dev spans within reach"], rows),
    )
