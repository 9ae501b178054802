"""A run's model at another balance of precision and recall, with the scores that it gets there."""

from slf_app.documents.corpus import Corpus
from slf_app.evaluation.gold_set import GoldSet
from slf_app.evaluation.scores import Counts, Mention, mentions_of, score, total
from slf_app.model.pipeline import Pipeline
from slf_app.workspace.runs.records import Run, TradeOff


def predictions_of(model: Pipeline, corpus: Corpus) -> list[Mention]:
    gold_set = GoldSet(corpus, model.tokeniser)
    return sorted(gold_set.mentions(model.find(gold_set.batch), model.labels))


def rescored(model: Pipeline, run: Run, unseen: dict[str, Corpus]) -> Pipeline:
    """The splits in `unseen` are tagged again. The folds' own models are gone, but the run
    scored them at every balance."""
    scores: dict[str, Counts | TradeOff] = {}
    by_folds = {each.caution: each for each in run.facts.trade_off}
    for split in run.facts.gold_sets:
        if corpus := unseen.get(split):
            scores[split] = total(
                score(mentions_of(corpus), predictions_of(model, corpus)).values()
            )
        elif run.caution in by_folds:
            scores[split] = by_folds[run.caution]
    rates = {
        split: {"precision": each.precision, "recall": each.recall, "f1": each.f1}
        for split, each in scores.items()
    }
    return model.but(card=model.card.but(scores=rates))
