"""Short records, which are more like most users' texts than news is."""

from dataclasses import replace
from functools import partial

from benchmarks.bench import Bench, Tables, flat_corpus, kept, table
from slf_app.evaluation.outcomes import score_by_overlap
from slf_app.evaluation.scores import f1_of
from slf_app.raw.shards import RawFile
from slf_app.training.data import TEST, Data

_LABELLED = {"references": 200, "slots": 300}


def records_data(bench: Bench, name: str) -> Data:
    """The first records keep their labels. For slots, the others are the raw text."""
    folder, count = bench.corpora / name, _LABELLED[name]
    train, test = (flat_corpus(folder / f"{split}.jsonl") for split in ("train", "test"))
    if not (raw := folder / "raw.jsonl.gz").exists():
        bench.work.mkdir(parents=True, exist_ok=True)
        raw = bench.work / f"{name}.txt"
        raw.write_text("".join(f"{each.text}\n" for each in train.documents[count:]), "utf-8")
    return Data(replace(train, documents=train.documents[:count]), None, test, [RawFile(raw)])


def _measure(bench: Bench, name: str, method: str) -> list[float]:
    data = records_data(bench, name)
    best = kept(bench.training(data, method=method, folds=0).results())
    return [100 * best.f1(TEST), 100 * f1_of(score_by_overlap(data.test, best.predictions[TEST]))]


def run(bench: Bench) -> Tables:
    rows = []
    for name, count in _LABELLED.items():
        plain, default = (
            bench.once(["records", name, method], partial(_measure, bench, name, method))
            for method in ("supervised", "recommended")
        )
        rows.append([f"{count} {name}", plain[0], *default])
    yield "Records", table(["test F1", "supervised", "default", "default, by overlap"], rows)
