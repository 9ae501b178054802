"""What a user of the library gets: texts in, spans with confidences out, on one core.

It runs alone as `speed.tagging`. Then it leaves out the taught model, unless that is there already.
"""

import gzip
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

import slf_app
from benchmarks.bench import Bench, Tables, table
from benchmarks.processes import in_a_process, in_turns
from benchmarks.speed import quick_peer
from benchmarks.speed.models import make_all, notes, path_of
from slf_app.model.warming import WARMING_TEXTS
from slf_app.tokens.tokeniser import Tokeniser

_BLOCKS, _BLOCK_SENTENCES = 8, 3000
Blocks = list[list[str]]


class Case(NamedTuple):
    title: str
    model: str
    peer: str
    one_a_call: bool = False


CASES = [
    Case("`tag_many`", "default", "peer"),
    Case("`tag`, one sentence a call", "default", "peer", one_a_call=True),
    Case("`tag_many`, with rules", "rules", "peer"),
    Case("`tag`, with rules", "rules", "peer", one_a_call=True),
    Case("`tag_many`, with published vectors", "vectors", "peer"),
    Case("`tag`, with published vectors", "vectors", "peer", one_a_call=True),
    Case("`tag_many`, a taught model", "taught", "peer"),
    Case("`tag_many`, clinical notes", "notes", "notes peer"),
    Case("`tag`, one note a call", "notes", "notes peer", one_a_call=True),
]


def _sentences(bench: Bench) -> Blocks:
    with gzip.open(bench.raw("spanish").path, "rt", encoding="utf-8") as lines:
        texts = (
            document.text[sentence.starts[0] : sentence.end]
            for some in iter(lambda: list(islice(lines, 1000)), [])
            for document in Tokeniser().cut(some).documents(some, some)
            for sentence in document.sentences
        )
        return [list(islice(texts, _BLOCK_SENTENCES)) for _ in range(_BLOCKS)]


def _notes(bench: Bench) -> Blocks:
    texts = [each.text for each in notes(bench, "test").documents]
    return [texts[first::2] for first in range(2)]


def _call(model: Any, case: Case) -> Callable[[list[str]], object]:
    return (lambda texts: list(map(model.tag, texts))) if case.one_a_call else model.tag_many


def _rates(bench: Bench, case: Case, blocks: Blocks) -> list[float]:
    """Ours and the peer's on new text, by models just opened; then on some of it again."""
    path = path_of(bench, case.model)
    list(map(slf_app.load(path).tag, WARMING_TEXTS))  # kernels load once in a process
    quick_peer.forget_words()
    model, peer = slf_app.load(path), quick_peer.Peer(path_of(bench, case.peer))
    model.tag("")
    rates = []
    for some in (blocks, blocks[:2]):
        tokens = sum(Tokeniser().cut(block).batch.token_count for block in some)
        rates += [tokens / each for each in in_turns(_call(model, case), _call(peer, case), some)]
    return rates


def _all_rates(bench: Bench) -> dict[str, Any]:
    sentences, documents = _sentences(bench), _notes(bench)
    return {
        case.title: _rates(bench, case, documents if case.model == "notes" else sentences)
        for case in CASES
        if path_of(bench, case.model).exists()
    }


def run(bench: Bench) -> Tables:
    make_all(bench, without=["taught"])
    found, rows = in_a_process(1, _all_rates, bench), []
    for case in (each for each in CASES if each.title in found):
        ours, theirs, ours_again, theirs_again = found[case.title]
        rows.append(
            [
                case.title,
                f"**{ours / theirs:.1f}x**",
                f"{ours / 1e3:,.0f} / {theirs / 1e3:,.0f}",
                f"{ours_again / theirs_again:.1f}x",
                f"{ours_again / 1e3:,.0f} / {theirs_again / 1e3:,.0f}",
            ]
        )
    rates = "thousand tokens/s, ours / peer"
    yield "Tagging speed", table(["call", "new text", rates, "words met before", rates], rows)
