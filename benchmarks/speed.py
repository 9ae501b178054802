"""Our CRF against sklearn-crfsuite with the same features, on Spanish. Run nothing
else meanwhile."""

import gzip
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.bench import Bench, Tables, kept, table
from benchmarks.processes import best_time, in_a_process
from slf_app import load, stored
from slf_app.compute.threads import using_threads
from slf_app.methods.slf import count_predictions, layouts_of
from slf_app.model.pipeline import Pipeline
from slf_app.options.methods import VocabularyOptions
from slf_app.training.data import Data

_LARGE_COPIES = 5  # of the raw text: about 30M tokens
_PEER_LINES = 3000
Result = dict[str, Any]


def _tokens(bench: Bench, *splits: str) -> list[tuple[str, ...]]:
    return [each.tokens for split in splits for each in bench.corpus("spanish", split).sentences]


def _f1(bench: Bench, tag: Any) -> float:
    return peers.f1(bench.corpus("spanish", "test"), tag(_tokens(bench, "test")))


def _our_training(bench: Bench) -> Result:
    def train() -> None:
        training = bench.training(Data(corpus), method="supervised", folds=0)
        stored.save(training.model(kept(training.results())), bench.work / "plain.slf")

    corpus = bench.corpus("spanish", "train")
    return {
        "rate": corpus.token_count / best_time(train, 2),
        "f1": _f1(bench, load(bench.work / "plain.slf").tag_tokens),
    }


def _peer_training(bench: Bench) -> Result:
    def train() -> None:
        (bench.work / "peer.pickle").write_bytes(pickle.dumps(peers.train_crfsuite(corpus)))

    corpus = bench.corpus("spanish", "train")
    return {"rate": corpus.token_count / best_time(train, 1)}


def _peer(bench: Bench, lean: bool = False) -> Any:
    crf = pickle.loads((bench.work / "peer.pickle").read_bytes())
    return lambda sentences: peers.tag_crfsuite(crf, sentences, lean)


def _tagging(bench: Bench, name: str) -> Result:
    is_ours, sentences = name.endswith(".slf"), _tokens(bench, "dev", "test")
    tag = load(bench.work / name).tag_tokens if is_ours else _peer(bench, name == "lean peer")
    seconds = best_time(lambda: tag(sentences), 10 if is_ours else 3)
    return {"rate": sum(map(len, sentences)) / seconds, "f1": _f1(bench, tag)}


def _default_model(bench: Bench) -> Result:
    training = bench.training(bench.data("spanish"), sentences=500, folds=0)
    stored.save(training.model(kept(training.results())), bench.work / "default.slf")
    return {}


def _slf_pass(bench: Bench) -> Result:
    job = bench.training(
        replace(bench.data("spanish"), test=None), method="slf", folds=0
    ).preparation.job
    tagger = stored.load(Pipeline, bench.work / "plain.slf").tagger
    layouts = layouts_of(job, job.raw, VocabularyOptions(), ())
    text = replace(job.raw, shards=job.raw.shards * 2)

    def rate(threads: int) -> float:
        with using_threads(threads), threadpool_limits(1):
            return text.token_count / best_time(
                lambda: count_predictions(job, tagger, text, layouts), 5
            )

    return {"rate": rate(1), "two cores": rate(2)}


def _lines(path: Path) -> int:
    with path.open("rb") as stream:
        return sum(line != b"\n" for line in stream)


def _our_file(bench: Bench) -> Result:
    source, target = bench.work / "large.txt", bench.work / "large.conll"
    source.write_bytes(gzip.decompress(bench.raw("spanish").path.read_bytes()) * _LARGE_COPIES)
    return in_a_process(2, _command, bench, source, target)


def _command(bench: Bench, source: Path, target: Path) -> Result:
    command = [
        sys.executable,
        "-m",
        "slf_app.cli",
        "tag",
        str(bench.work / "plain.slf"),
        str(source),
        "-o",
        str(target),
    ]
    seconds = best_time(lambda: subprocess.run(command, check=True), 2)
    return {"rate": _lines(target) / seconds}


def _peer_file(bench: Bench) -> Result:
    """On the text's first lines, cut by two plain patterns, and without the start-up
    that ours pays."""
    tag, target = _peer(bench), bench.work / "peer.conll"

    def work() -> None:
        with (
            (bench.work / "large.txt").open(encoding="utf-8") as lines,
            target.open("w", encoding="utf-8") as out,
        ):
            for _, line in zip(range(_PEER_LINES), lines, strict=False):
                sentences = [
                    re.findall(r"\w+|\S", each) for each in re.split(r"(?<=[.!?])\s+", line.strip())
                ]
                for tokens, tags in zip(sentences, tag(sentences), strict=True):
                    out.write("".join(map("{}\t{}\n".format, tokens, tags)) + "\n")

    seconds = best_time(work, 2)
    return {"rate": _lines(target) / seconds}


def run(bench: Bench) -> Tables:
    bench.work.mkdir(parents=True, exist_ok=True)
    training = in_a_process(2, _our_training, bench)
    peer_training = in_a_process(1, _peer_training, bench)
    in_a_process(2, _default_model, bench)
    peer, lean, plain, default = (
        in_a_process(1, _tagging, bench, name)
        for name in ("peer", "lean peer", "plain.slf", "default.slf")
    )
    passing = in_a_process(2, _slf_pass, bench)
    rows = [
        ("SLF pass over stored raw text, one core", passing, peer, 300),
        ("tagging from token strings, one core", plain, peer, 100),
        (
            "`slf tag`, file to file, two cores",
            _our_file(bench),
            in_a_process(1, _peer_file, bench),
            50,
        ),
        ("training on all labels, two cores", training, peer_training, 10),
        (
            "the default recipe from 500 sentences, tagging from token strings, one core",
            default,
            peer,
            50,
        ),
    ]
    cells = (
        [
            title,
            f"**{ours['rate'] / theirs['rate']:,.0f}x**",
            f"{target}x",
            f"{ours['rate'] / 1e3:,.0f} / {theirs['rate'] / 1e3:,.1f}",
            f"{ours.get('f1', plain['f1']):.1f} / {peer['f1']:.1f}",
            f"{ours['megabytes']:,.0f} / {theirs['megabytes']:,.0f}",
        ]
        for title, ours, theirs, target in rows
    )
    header = [
        "work",
        "ratio",
        "target",
        "thousand tokens/s, ours / peer",
        "test F1, ours / peer",
        "peak MB, ours / peer",
    ]
    notes = (
        f"Two cores run the SLF pass {passing['two cores'] / passing['rate']:.2f} times as "
        "fast as one. "
        "Fed ready-made strings instead of dictionaries, the peer tags "
        f"{lean['rate'] / peer['rate']:.2f} times as fast (F1 {lean['f1']:.1f}); "
        "divide the tagging ratios by that to compare with it."
    )
    yield "Speed", f"{table(header, cells)}\n\n{notes}"
