"""The plain CRF against CRFsuite with the same features, both trained on all of Spanish."""

import gzip
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pycrfsuite

import slf_app
from benchmarks import peers
from benchmarks.bench import Bench, table
from benchmarks.processes import best_time, in_a_process, in_turns, processor_time, wall_time
from benchmarks.speed import models, quick_peer
from benchmarks.speed.models import path_of
from slf_app import stored
from slf_app.compute.threads import using_threads
from slf_app.methods.slf import count_predictions, tally_shapes
from slf_app.model.pipeline import Pipeline
from slf_app.options.methods import VocabularyOptions
from slf_app.training.data import Data

_LARGE_COPIES = 5  # of the raw text: about 30M tokens
_PEER_LINES = 6000
_PASS_TURNS = 20  # a pass is so short that a busy moment can spoil several
Result = dict[str, Any]


def _tokens(bench: Bench, *splits: str) -> list[Sequence[str]]:
    return [each.tokens for split in splits for each in bench.corpus("spanish", split).sentences]


def _training(bench: Bench, is_ours: bool) -> Result:
    corpus, path = bench.corpus("spanish", "train"), path_of(bench, "plain")
    if is_ours:
        seconds = best_time(lambda: models.train(bench, path, Data(corpus), method="supervised"), 2)
        tag = slf_app.load(path).tag_tokens
    else:
        seconds = processor_time(quick_peer.train, corpus, path := path_of(bench, "plain peer"))
        tag = quick_peer.Peer(path).tag_tokens
    f1 = peers.f1(bench.corpus("spanish", "test"), tag(_tokens(bench, "test")))
    return {"rate": corpus.token_count / seconds, "f1": f1}


def _token_strings(bench: Bench) -> Result:
    sentences = _tokens(bench, "dev", "test")
    ours = slf_app.load(path_of(bench, "plain")).tag_tokens
    theirs = quick_peer.Peer(path_of(bench, "plain peer")).tag_tokens
    turns = [in_turns(ours, theirs, [sentences]) for _ in range(5)]
    return {"rates": [sum(map(len, sentences)) / min(times) for times in zip(*turns, strict=True)]}


def _stored_text(bench: Bench) -> Result:
    """Each side gets text in its own form: we get word ids, and the peer its items."""
    data = replace(bench.data("spanish"), test=None)
    job = bench.training(data, method="slf", folds=0).preparation.job
    layouts = tally_shapes(job, job.raw, VocabularyOptions(), ())
    tagger = stored.load(Pipeline, path_of(bench, "plain")).tagger
    sentences = [pycrfsuite.ItemSequence(quick_peer.items(each)) for each in _tokens(bench, "dev")]
    peer = quick_peer.Peer(path_of(bench, "plain peer"))

    def our_rate(threads: int) -> float:
        with using_threads(threads):  # with a new tagger each time, as in a round of training
            seconds = wall_time(lambda: count_predictions(job, tagger.but(), job.raw, layouts))
        return job.raw.token_count / seconds

    def their_rate() -> float:
        return sum(map(len, sentences)) / wall_time(peer.tag_stored, sentences)

    turns = [(our_rate(1), our_rate(2), their_rate()) for _ in range(_PASS_TURNS)]
    one_core, two_cores, theirs = map(max, zip(*turns, strict=True))
    return {"rates": [one_core, theirs], "two cores": two_cores}


def _rows_in(path: Path) -> int:
    with path.open("rb") as stream:
        return sum(line != b"\n" for line in stream)


def _files(bench: Bench) -> Result:
    """The peer gets the text's first lines, and does not pay for starting up."""
    source, target = path_of(bench, "large.txt"), path_of(bench, "large.conll")
    source.write_bytes(gzip.decompress(bench.raw("spanish").path.read_bytes()) * _LARGE_COPIES)
    command = [sys.executable, "-m", "slf_app.cli", "tag", path_of(bench, "plain"), source]
    peer = quick_peer.Peer(path_of(bench, "plain peer"))

    def theirs() -> None:
        with source.open(encoding="utf-8") as lines, target.open("w", encoding="utf-8") as out:
            for line in islice(lines, _PEER_LINES):
                sentences = list(quick_peer.sentences_of(line))
                for tokens, tags in zip(sentences, peer.tag_tokens(sentences), strict=True):
                    out.write("".join(map("{}\t{}\n".format, tokens, tags)) + "\n")

    rates = []
    for work in (lambda: subprocess.run([*command, "-o", target], check=True), theirs):
        seconds = best_time(work, 2)
        rates.append(_rows_in(target) / seconds)
    source.unlink()
    target.unlink()
    return {"rates": rates}


def measured(bench: Bench) -> str:
    ours, theirs = in_a_process(2, _training, bench, True), in_a_process(1, _training, bench, False)
    passing = in_a_process(2, _stored_text, bench)
    rates = {
        "`tag_tokens`, one core": in_a_process(1, _token_strings, bench)["rates"],
        "a pass over stored raw text, one core": passing["rates"],
        "`slf tag`, file to file, two cores": in_a_process(2, _files, bench)["rates"],
        "training, two cores": [ours["rate"], theirs["rate"]],
    }
    rows = (
        [title, f"**{own / other:,.0f}x**", f"{own / 1e3:,.0f} / {other / 1e3:,.1f}"]
        for title, (own, other) in rates.items()
    )
    notes = (
        f"Test F1 is {ours['f1']:.1f} against {theirs['f1']:.1f}, and training peaks at "
        f"{ours['megabytes']:,.0f} MB against {theirs['megabytes']:,.0f}. Two cores run the pass "
        f"{passing['two cores'] / passing['rates'][0]:.2f} times as fast as one."
    )
    return f"{table(['work', 'ratio', 'thousand tokens/s, ours / peer'], rows)}\n\n{notes}"
