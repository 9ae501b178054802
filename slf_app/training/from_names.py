"""Making a model from a few names and raw text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from slf_app import progress
from slf_app.documents.corpus import Corpus
from slf_app.errors import InputError, quote
from slf_app.formats.blocks import read_blocks
from slf_app.formats.word_lists import WordLists
from slf_app.methods.job import Job
from slf_app.methods.names.spreading import Names
from slf_app.methods.names.study import RawSample, Study
from slf_app.methods.pseudo_labels import fit_with
from slf_app.methods.recommended import with_word_vectors
from slf_app.model.card import Card, warnings_of
from slf_app.model.pipeline import Pipeline
from slf_app.options.bootstrapping import NamesOptions
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile, store
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch
from slf_app.tokens.cutting import tokeniser_for
from slf_app.tokens.tag_set import TagSet
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.training.data import Data
from slf_app.training.habits import respelling_for
from slf_app.training.jobs import Setup
from slf_app.version import VERSION

_SAMPLE_TOKENS = 1_000_000
_PENALTY = 8.0  # far above the usual one, since many of the labels are wrong
_MOST_SHOWN = 50


def _tokeniser(files: Sequence[RawFile], options: NamesOptions) -> Tokeniser:
    """A file that comes as tokens shows how the others are to be cut."""
    firsts = (next(read_blocks(each.path, each.options), None) for each in files)
    given = next((block.tokenised for block in firsts if block and block.tokenised), None)
    return tokeniser_for(given or Corpus((), tokenised=False), options.tokens)


def _sample(texts: Sequence[RawText], rng: np.random.Generator) -> Batch:
    """Each file has an equal share, so that a large one does not drown the user's own."""
    share = _SAMPLE_TOKENS / len(texts)
    counts = (1 + int(share * each.sentence_count / each.token_count) for each in texts)
    return Batch.joined(
        [text.sample(count, rng) for text, count in zip(texts, counts, strict=True)]
    )


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """Raw text that is ready for any names."""

    job: Job
    tokeniser: Tokeniser
    sample: RawSample
    options: NamesOptions

    @classmethod
    def of(
        cls, files: Sequence[RawFile], options: NamesOptions, cache: Path, limit: int | None = None
    ) -> "Bootstrap":
        """`limit` is the most tokens that are read of each file."""
        tokeniser = _tokeniser(files, options)
        stored = [store(each, tokeniser, cache, None, limit) for each in files]
        raw, nothing = RawText.of(stored, cache), Corpus(())
        training = TrainOptions(l2=_PENALTY, scheme="iob2", seed=options.seed)
        plain = Setup.of(Data(nothing), training, tokeniser, ["name"]).job(nothing, raw)
        with threadpool_limits(1):
            job = with_word_vectors(plain, options)
        if job is plain:
            raise InputError(
                f"The raw text has only {raw.token_count:,} tokens, too few to learn what names "
                "are like. Give more: a million tokens work well."
            )
        texts = [RawText.of([each], cache) for each in stored if each.shards]
        features = job.features.but(topic=False)
        sample = RawSample(
            _sample(texts, job.rng()), features.embeddings[-1], features.lexicons[-1]
        )
        return cls(replace(job, features=features), tokeniser, sample, options)

    def study(self, lists: WordLists, struck: Sequence[str] = ()) -> Study:
        names = Names.of(lists, struck, self.tokeniser)
        is_known = names.counts(self.sample.batch) > 0
        if not is_known.all():
            counts = self.job.raw.map(names.counts, "Looking for the names", prepared=False)
            is_known = np.any(list(counts), axis=0)
        for number, label in enumerate(names.labels):
            if not is_known[names.spans.labels == number].any():
                raise InputError(
                    f"No name of {quote(label)} occurs in the raw text "
                    f"({quote(', '.join(lists[label]))}). Give some that are common in it."
                )
        return Study(self.sample, names, is_known)

    def model(self, study: Study, sources: Mapping[str, str]) -> Pipeline:
        """`sources` says what the user calls the names and the raw text, for the card."""
        job = replace(self.job, tag_set=TagSet(labels=study.names.labels, scheme="iob2"))
        with threadpool_limits(1):
            progress.report("Labelling the raw text")
            silver = study.silver(job.rng())
            if not len(silver.spans):
                raise InputError("These names are too rare in the raw text. Give commoner ones.")
            tagger = fit_with(job, self.options, silver)
        data = {
            **sources,
            "names given": len(study.names.texts),
            "names not in the raw text": ", ".join(study.missing[:_MOST_SHOWN]) or "none",
            "labelled sentences": 0,
            "model-labelled tokens": silver.batch.token_count,
            "raw tokens": job.raw.token_count,
        }
        card = {
            "workbench_version": VERSION,
            "labels": study.names.labels,
            "data": data,
            "options": {"method": "bootstrap", **self.options.model_dump()},
            "warnings": warnings_of("no score", "raw words"),
        }
        respelling = respelling_for(silver, job.raw, self.options, "spans")
        model = Pipeline.of(self.tokeniser, tagger, respelling=respelling)
        return model.but(card=Card.model_validate(card))
