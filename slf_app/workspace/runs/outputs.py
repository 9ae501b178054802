"""What runs have made: their models, SLF tables and predictions. `worker` writes them."""

from collections.abc import Sequence
from pathlib import Path

from slf_app import stored
from slf_app.documents.corpus import Corpus
from slf_app.errors import InputError
from slf_app.evaluation.gold_set import GoldSet
from slf_app.evaluation.scores import Counts, Predictions, rows_to_predictions, score, total
from slf_app.features.slf_table import Table
from slf_app.methods.job import Addition
from slf_app.model.pipeline import Pipeline
from slf_app.model.rules.rule import Rule, Rules
from slf_app.raw.shards import Shard
from slf_app.raw.text import RawText
from slf_app.workspace.database import Database
from slf_app.workspace.packing import corpus_digest, unpack, unpack_corpus
from slf_app.workspace.runs.records import Run, TradeOff
from slf_app.workspace.runs.store import Runs


def predictions_of(model: Pipeline, corpus: Corpus) -> Predictions:
    return model.predictions(GoldSet(corpus, model.tokeniser))


def trade_off(model: Pipeline, corpus: Corpus, biases: Sequence[float]) -> list[TradeOff]:
    gold_set = GoldSet(corpus, model.tokeniser)
    return [
        TradeOff.of(bias, total(score(corpus, found).values()))
        for bias, found in model.predictions_at_each(gold_set, biases)
    ]


def rescored(model: Pipeline, run: Run, unseen: dict[str, Corpus]) -> Pipeline:
    """The splits in `unseen` are tagged again. The folds' own models are gone, but the run
    scored them at every balance."""
    scores: dict[str, Counts | TradeOff] = {}
    by_folds = {each.outside_bias: each for each in run.facts.trade_off}
    for split in run.facts.gold_sets:
        if corpus := unseen.get(split):
            scores[split] = total(score(corpus, predictions_of(model, corpus)).values())
        elif run.outside_bias and run.outside_bias in by_folds:
            scores[split] = by_folds[run.outside_bias]
    rates = {
        split: {"precision": each.precision, "recall": each.recall, "f1": each.f1}
        for split, each in scores.items()
    }
    return model.but(card=model.card.but(scores=model.card.scores | rates))


class Outputs:
    def __init__(self, database: Database, runs: Runs, cache: Path) -> None:
        self._database, self._runs, self._cache = database, runs, cache

    def model_path(self, run_id: int, number: int | None) -> Path:
        return self._runs.folder(run_id) / f"model-{number}.slf"

    def teacher_path(self, run_id: int) -> Path:
        return self._runs.folder(run_id) / "teacher"

    def table_path(self, run_id: int, number: int) -> Path:
        return self._runs.folder(run_id) / f"table-{number}"

    def _rules_path(self, run_id: int) -> Path:
        return self._runs.folder(run_id) / "rules"

    def set_rules(self, run_id: int, rules: Rules, seen: int | None = None) -> None:
        """`seen` is the `rules_saved_at` of the rules that these were made from."""
        with self._database.writing():  # as a lock
            if self.rules_saved_at(run_id) != seen:
                raise InputError("Another tab has just saved its rules. Press Save again.")
            stored.save(rules, self._rules_path(run_id))

    def edited_rules(self, run_id: int) -> tuple[Rule, ...] | None:
        """None while the model has the rules that it was trained with."""
        path = self._rules_path(run_id)
        return stored.load(Rules, path).rules if path.exists() else None

    def rules_saved_at(self, run_id: int) -> int | None:
        path = self._rules_path(run_id)
        return path.stat().st_mtime_ns if path.exists() else None

    def model(self, run: Run) -> Pipeline:
        """With the rules, and the balance of precision and recall, that the user has set."""
        trained = model = stored.load(Pipeline, self.model_path(run.id, run.kept))
        if (rules := self.edited_rules(run.id)) is not None:
            model = model.with_rules(rules)
        if run.outside_bias:
            model = model.with_outside_bias(run.outside_bias) or model
        if model is trained:
            return model
        unseen = {
            split: self.gold_set(digest)
            for split, digest in run.facts.gold_sets.items()
            if not run.is_scored_by_folds(split)
        }
        return rescored(model, run, unseen)

    def table(self, run_id: int, number: int) -> Table:
        return stored.load(Table, self.table_path(run_id, number))

    def raw_text(self, run: Run) -> RawText:
        """As far as it is still in the cache."""
        shards = (
            Shard(self._cache / path, tokens, sentences)
            for path, tokens, sentences in run.facts.shards
        )
        return RawText(
            tuple(
                each for each in shards if isinstance(each.content, Path) and each.content.exists()
            )
        )

    def digest_of(self, corpus: Corpus) -> str:
        """Our own cut of a text may change between releases, and leaves it the same test."""

        def content(each: Corpus) -> list[object]:
            return [
                each.task,
                each.tokenised,
                *((d.id, d.text, d.spans, d.annotated) for d in each.documents),
            ]

        own = corpus_digest(corpus)
        known = [row[0] for row in self._database.rows("SELECT digest FROM exams ORDER BY rowid")]
        if corpus.tokenised or own in known:
            return own
        return next(
            (each for each in known if content(self.gold_set(each)) == content(corpus)), own
        )

    def gold_set(self, digest: str) -> Corpus:
        return unpack_corpus(
            self._database.row("run", "SELECT content FROM exams WHERE digest = ?", digest)[0]
        )

    def predictions(self, run_id: int, split: str, gold: Corpus) -> Predictions:
        """`gold` is the split's gold set."""
        query = "SELECT mentions FROM predictions WHERE run = ? AND split = ?"
        rows = unpack(self._database.row("run", query, run_id, split)[0])
        return rows_to_predictions(rows, len(gold.documents))

    def additions(self, run_id: int, number: int) -> list[Addition]:
        query = "SELECT additions FROM rounds WHERE run = ? AND number = ?"
        return [
            Addition(*each) for each in unpack(self._database.row("run", query, run_id, number)[0])
        ]
